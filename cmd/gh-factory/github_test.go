package main

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/controller/forgetest"
)

func github(ts *testscript.TestScript, args []string) {
	w := worldOf(ts)
	verb, args := args[0], args[1:]
	if (verb == "start") != (w.github == nil) {
		ts.Fatalf("github start must come first, and only once")
	}
	number := func(arg string) int {
		n, err := strconv.Atoi(arg)
		ts.Check(err)
		return n
	}
	text := func(arg string) string {
		if file, named := strings.CutPrefix(arg, "@"); named {
			return ts.ReadFile(file)
		}
		return arg
	}
	switch server := w.github; {
	case verb == "start" && len(args) == 0:
		startGitHub(ts, w)
	case verb == "issue" && len(args) == 2:
		server.OpenIssue("stranger", args[0], text(args[1]))
	case verb == "issue" && len(args) == 3:
		server.OpenIssue(args[2], args[0], text(args[1]))
	case verb == "comment" && len(args) == 3:
		ts.Check(server.Comment(number(args[0]), args[1], text(args[2])))
	case verb == "edit" && len(args) == 2:
		ts.Check(server.Edit(number(args[0]), text(args[1]), "maintainer"))
	case verb == "edit" && len(args) == 3:
		ts.Check(server.Edit(number(args[0]), text(args[1]), args[2]))
	case verb == "rename" && len(args) == 3:
		ts.Check(server.Rename(number(args[0]), args[1], args[2]))
	case verb == "label" && len(args) == 2:
		ts.Check(server.Label(number(args[0]), args[1], "maintainer"))
	case verb == "label" && len(args) == 3:
		ts.Check(server.Label(number(args[0]), args[1], args[2]))
	case verb == "backlog" && len(args) == 2:
		for n := number(args[0]); n <= number(args[1]); n++ {
			server.OpenIssue("stranger", "Task "+strconv.Itoa(n), "Do it.")
			ts.Check(server.Label(n, "factory", "maintainer"))
		}
	case verb == "still-running" && len(args) == 1:
		server.SetWorkflowRun(int64(number(args[0])), "")
	case verb == "close" && len(args) == 1:
		ts.Check(server.CloseIssue(number(args[0])))
	case verb == "pull" && len(args) == 3:
		ts.Check(server.OpenPull(args[0], args[1], text(args[2])))
	case verb == "thread" && len(args) == 4:
		path, lines, _ := strings.Cut(args[2], ":")
		lines, removed := strings.CutPrefix(lines, "old")
		first, last, _ := strings.Cut(cmp.Or(lines, "0"), "-")
		at := forgetest.Place{Path: path, First: number(first), Last: number(cmp.Or(last, first)), Removed: removed}
		ts.Check(server.OpenThreadAt(number(args[0]), args[1], at, text(args[3])))
	case verb == "edit-thread" && len(args) == 2:
		ts.Check(server.EditThread(number(args[0]), text(args[1])))
	case verb == "attach" && len(args) == 2:
		ts.Setenv(args[0], server.Attach(filepath.Base(args[1]), []byte(ts.ReadFile(args[1]))))
	case verb == "fork" && len(args) == 0:
		folder, err := server.StrangersFork()
		ts.Check(err)
		ts.Setenv("STRANGERS_FORK", folder)
	case verb == "fork-pull" && len(args) == 4:
		ts.Check(server.OpenForkPull(args[0], args[1], text(args[2]), args[3] == "editable"))
	case verb == "reply" && len(args) == 3:
		ts.Check(server.Reply(number(args[0]), args[1], text(args[2])))
	case verb == "resolve" && len(args) == 1:
		ts.Check(server.Resolve(number(args[0])))
	case verb == "review" && len(args) == 4:
		ts.Check(server.Review(number(args[0]), args[1], args[2], text(args[3])))
	case verb == "set" && len(args) == 1:
		ts.Check(server.Set(text(args[0])))
	case verb == "ci" && len(args) == 1:
		ts.Check(server.SetCI(text(args[0])))
	case verb == "fault" && len(args) == 1 && args[0] == "clear":
		server.ClearFaults()
	case verb == "fault" && len(args) == 1:
		ts.Check(server.AddFault(text(args[0])))
	case verb == "wait-hang" && len(args) == 0:
		ctx, cancel := context.WithTimeout(w.t.Context(), patience)
		defer cancel()
		ts.Check(server.WaitForHang(ctx))
	case verb == "dump" && len(args) == 1:
		ts.Check(server.Dump(ts.MkAbs(args[0])))
	default:
		ts.Fatalf("testdata/README.md has no such github command")
	}
}

func startGitHub(ts *testscript.TestScript, w *world) {
	server := forgetest.Start(w.t, ts.MkAbs("."))
	w.github = server
	w.t.Cleanup(func() {
		for _, violation := range server.Violations() {
			w.t.Errorf("violation of GitHub's API: %s", violation)
		}
	})
	ts.Check(ts.Exec("git", "remote", "add", "origin", server.URL+"/acme/widgets.git"))
	ts.Setenv("GITHUB_SERVER_URL", server.URL)
	ts.Setenv("GITHUB_API_URL", server.URL+"/api/v3")
	ts.Setenv("GH_TOKEN", forgetest.Token)
	ts.Setenv("TOKEN", forgetest.Token)
	ts.Setenv("ORIGIN", server.Origin())
	ts.Setenv("FORK", server.Fork())
	ts.Setenv("ARTIFACTS", server.Artifacts())
}
