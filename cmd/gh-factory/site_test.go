package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// site serves a folder at the address in a variable. /go?to=URL redirects.
func site(ts *testscript.TestScript, args []string) {
	log, t := filepath.Join(ts.Getenv("WORK"), args[0]+".log"), worldOf(ts).t
	ts.Check(appendFile(log, ""))
	files := http.FileServer(http.Dir(ts.MkAbs(args[1])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := appendFile(log, fmt.Sprintln(r.URL.Path)); err != nil {
			t.Error(err)
		}
		if r.URL.Path == "/go" {
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
			return
		}
		files.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
