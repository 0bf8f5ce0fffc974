package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// npmRegistry serves each folder as version 1.0.0 of the package of that name, to those who have the token.
func npmRegistry(ts *testscript.TestScript, args []string) {
	token, log := args[0], filepath.Join(ts.Getenv("WORK"), "registry.log")
	ts.Check(appendFile(log, ""))
	packages := http.NewServeMux()
	for _, folder := range args[1:] {
		name, tarball := filepath.Base(folder), pack(ts, ts.MkAbs(folder))
		sum := sha512.Sum512(tarball)
		packages.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"name": %[1]q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0",
				"hasInstallScript": true, "dist": {"tarball": "http://%[2]s/%[1]s/-/%[1]s-1.0.0.tgz", "integrity": "sha512-%[3]s"}}}}`,
				name, r.Host, base64.StdEncoding.EncodeToString(sum[:]))
		})
		packages.HandleFunc("GET /"+name+"/-/", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball) })
	}
	t := worldOf(ts).t
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		verdict, handler := "admitted", http.Handler(packages)
		if r.Header.Get("Authorization") != "Bearer "+token {
			verdict, handler = "refused", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		}
		if err := appendFile(log, fmt.Sprintln(verdict, r.Method, r.URL.Path)); err != nil {
			t.Error(err)
		}
		handler.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("REGISTRY", server.Listener.Addr().String())
}

// pack archives the files of a folder as npm does.
func pack(ts *testscript.TestScript, folder string) []byte {
	files, err := os.ReadDir(folder)
	ts.Check(err)
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, file := range files {
		content := []byte(ts.ReadFile(filepath.Join(folder, file.Name())))
		ts.Check(archive.WriteHeader(&tar.Header{Name: "package/" + file.Name(), Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write(content)
		ts.Check(err)
	}
	ts.Check(errors.Join(archive.Close(), compressed.Close()))
	return packed.Bytes()
}
