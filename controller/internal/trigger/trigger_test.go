package trigger_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

// shown is one of the files in which the stand-in tells its state.
func shown(t *testing.T, server *forgetest.Server, name string) string {
	dir := t.TempDir()
	workspacetest.Check(t, server.Dump(dir))
	return workspacetest.Read(t, dir)[name]
}

func TestACommandStartsAComment(t *testing.T) {
	for _, c := range []struct {
		text    string
		command trigger.Command
		answer  string
	}{
		{"/factory approve", trigger.CommandApprove, ""},
		{"\uFEFF\r\n /Factory\u00a0RETRY please", trigger.CommandRetry, ""},
		{"/factory answer: The first.\nAnd soon.", trigger.CommandAnswer, "The first.\nAnd soon."},
		{"Do not /factory approve", "", ""},
		{"> /factory approve", "", ""},
		{"/factory approved", "", ""},
		{"/factory continue", "", ""},
	} {
		var event trigger.Trigger
		if event.ReadCommand(c.text) != (c.command != "") || event.Command != c.command || strings.TrimSpace(event.Answer) != c.answer {
			t.Errorf("%q: got %q, with %q", c.text, event.Command, event.Answer)
		}
	}
}

// admitting leaves each run waiting at its first stage.
type admitting struct{ engine.Laptop }

func (admitting) Offers(need pipeline.Need) bool { return need == pipeline.Admission }

// start opens a stranger's issue 1 with the label, and returns what delivers an actor's event about it.
func start(t *testing.T) (*forgetest.Server, func(actor string, event trigger.Trigger) (*record.Run, error)) {
	clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "a\n"})
	server, m := targettest.OnGitHub(t, clone, "")
	server.OpenIssue("stranger", "Fix it", "It is wrong.")
	workspacetest.Check(t, server.Label(1, "factory", "maintainer"))
	return server, func(actor string, event trigger.Trigger) (*record.Run, error) {
		event.SetActor(actor, false, []string{"Helper"})
		event.Repository, event.Issue, event.Label, event.Since = "acme/widgets", 1, "factory", time.Now()
		event.Delivery, event.Request = cmp.Or(event.Delivery, "first"), engine.Request{Target: target.Target{Repo: clone}, Publish: new(true)}
		handler := &trigger.Handler{Trigger: event, Engine: &engine.Engine{Machine: m, Host: admitting{}}}
		run, err := handler.Handle(t.Context(), "scratch")
		return run, handler.Explain(t.Context(), run, err)
	}
}

func TestOnlyWritersStartARunOrGetAReply(t *testing.T) {
	for _, c := range []struct {
		actor   string
		command trigger.Command
		editor  string
		ignored string
		told    bool
	}{
		{actor: "maintainer", command: trigger.CommandRetry, editor: "maintainer"},
		{actor: "helper[bot]", command: trigger.CommandRetry},
		{actor: "helper", command: trigger.CommandRetry, ignored: "no write access"},
		{actor: "other[bot]", command: trigger.CommandRetry, ignored: "allowed-bots"},
		{actor: "stranger", command: trigger.CommandContinue, ignored: "no run of this task is waiting"},
		{actor: "maintainer", command: trigger.CommandRetry, editor: "stranger", ignored: "edited the issue", told: true},
		{actor: "maintainer", command: trigger.CommandApprove, ignored: "no stopped run", told: true},
		{actor: "maintainer", command: trigger.CommandRevise, ignored: "no pull request", told: true},
		{actor: "maintainer", command: trigger.CommandCancel, ignored: "nothing is running", told: true},
	} {
		t.Run(c.actor+" "+string(c.command), func(t *testing.T) {
			server, deliver := start(t)
			if c.editor != "" {
				workspacetest.Check(t, server.Edit(1, "Do something else.", c.editor))
			}
			run, err := deliver(c.actor, trigger.Trigger{Command: c.command})
			if (run == nil) != (c.ignored != "") || !targettest.Says(err, c.ignored) || err != nil && !errors.As(err, new(*trigger.IgnoredError)) {
				t.Fatalf("a run began: %t; got %v, want %q", run != nil, err, c.ignored)
			}
			if comments := shown(t, server, "comments-1.txt"); run == nil && ((comments != "") != c.told || c.told && !strings.Contains(comments, c.ignored)) {
				t.Errorf("the issue's comments are %q", comments)
			}
		})
	}
}

func TestAnEventIsActedOnOnce(t *testing.T) {
	_, deliver := start(t)
	for _, c := range []struct{ delivery, ignored string }{{"first", ""}, {"first", "delivered before"}, {"second", ""}} {
		if run, err := deliver("maintainer", trigger.Trigger{Command: trigger.CommandRetry, Delivery: c.delivery}); !targettest.Says(err, c.ignored) || (run == nil) != (c.ignored != "") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestARunningTaskTakesOnlyACancel(t *testing.T) {
	server, deliver := start(t)
	server.SetWorkflowRun(7, "")
	workspacetest.Git(t, workspacetest.Repository(t, workspacetest.Files{"ledger.json": `{"format": 1, "holder": "actions-7"}`}), "push", server.Origin(), "HEAD:refs/factory/rehearsal-issue-1")
	if _, err := deliver("maintainer", trigger.Trigger{Command: trigger.CommandRetry}); !errors.As(err, new(stop.Taken)) {
		t.Errorf("a retry: got %v", err)
	}
	_, err := deliver("maintainer", trigger.Trigger{Command: trigger.CommandCancel, Delivery: "second"})
	book := workspacetest.Git(t, server.Origin(), "show", "refs/factory/rehearsal-issue-1:ledger.json")
	if !targettest.Says(err, "cancelled") || !strings.Contains(book, `"cancelled": true`) || !strings.Contains(shown(t, server, "requests.txt"), "/actions/runs/7/cancel") {
		t.Errorf("a cancel: got %v, and the ledger %s", err, book)
	}
}
