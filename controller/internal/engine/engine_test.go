package engine_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// host is a laptop that lacks some things, and notes how it is called.
type host struct {
	engine.Laptop
	lacks   pipeline.Need
	refusal error
	calls   []string
}

func (h *host) Offers(need pipeline.Need) bool { return need&h.lacks == 0 }

func (h *host) Begin(ctx context.Context, s *engine.Session) error {
	h.calls = append(h.calls, "begin")
	return cmp.Or(h.Laptop.Begin(ctx, s), h.refusal)
}

func (h *host) End(ctx context.Context, s *engine.Session, cause error) (*record.Run, error) {
	h.calls = append(h.calls, "end")
	if ctx.Err() != nil {
		h.calls = append(h.calls, "with no time to tell GitHub")
	}
	return h.Laptop.End(ctx, s, cause)
}

func newRequest(t *testing.T, script string) engine.Request {
	request := engine.Request{Task: record.Task{Title: "Fix it", Description: "It is wrong."}}
	if request.Repo = workspacetest.Repository(t, workspacetest.Files{"a.txt": "a\n"}); script != "" {
		request.Script = targettest.WriteScript(t, script)
	}
	return request
}

func roles(run *record.Run) string {
	var names []string
	for _, invocation := range run.Invocations {
		names = append(names, invocation.Role)
	}
	return strings.Join(names, " ")
}

const asks = `triage:
  - - submit: {decision: ask, kind: chore, complexity: L1, risk: R0, summary: Unclear., questions: ["Which one?"]}
  - - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, summary: Clear.}`

func TestAHostBeginsAndEndsEachRunOnce(t *testing.T) {
	for _, c := range []struct {
		name, settings, script string
		host                   host
		interruptAt            record.State
		state, stage           record.State
		setupFault             bool
	}{
		{name: "all goes well", state: record.Done, stage: record.Review},
		{name: "the host has no workspace", host: host{lacks: pipeline.Workspace}, state: record.Waiting, stage: record.Prepare},
		{name: "the host has no model", host: host{lacks: pipeline.Model}, state: record.Waiting, stage: record.Triage},
		{name: "the host refuses", host: host{refusal: errors.New("refused")}, state: record.Failed, stage: record.Prepare},
		{name: "the baseline cannot run", settings: "repository: {commands: {verify: [exit 127]}}", state: record.Failed, stage: record.Baseline, setupFault: true},
		{name: "a role fails", script: "refiner: [{submit: {}}]", state: record.Failed, stage: record.Refine},
		{name: "triage asks", script: asks, state: record.NeedsHuman, stage: record.Triage},
		{name: "a person interrupts", interruptAt: record.Plan, state: record.Cancelled, stage: record.Plan},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := &engine.Engine{Machine: targettest.Machine(t, c.settings), Host: &c.host}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			e.Observe = func(event record.Event) {
				if event.Kind == record.EventStage && event.State == c.interruptAt {
					interrupt()
				}
			}
			run, err := e.Run(ctx, newRequest(t, c.script), nil)
			if run == nil || (err != nil) != c.setupFault || stop.IsSetup(err) != c.setupFault {
				t.Fatalf("got the run %v, and %v", run, err)
			}
			if stored := workspacetest.Must(e.Load(run.ID)); stored.State != c.state || stored.Stage != c.stage {
				t.Errorf("it is stored as %s at %s: %s", stored.State, stored.Stage, stored.Reason)
			}
			if !slices.Equal(c.host.calls, []string{"begin", "end"}) {
				t.Errorf("the host's calls were %q", c.host.calls)
			}
			if e.Store.Driven(run.ID) {
				t.Error("the run is still leased")
			}
		})
	}
}

func TestAnotherHostTakesAWaitingRunOn(t *testing.T) {
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: &host{lacks: pipeline.Model}}
	run := workspacetest.Must(e.Run(t.Context(), newRequest(t, ""), nil))
	if run.State != record.Waiting || roles(run) != "" || !strings.Contains(run.Next, "resume "+run.ID) {
		t.Fatalf("it is %s after %q, and goes on with %q", run.State, roles(run), run.Next)
	}
	workspacetest.Check(t, e.RemoveWorkDir(run.ID))
	e.Host = engine.Laptop{}
	if run = workspacetest.Must(e.Resume(t.Context(), run.ID, engine.Resumption{})); !run.Reviewed() || roles(run) != "triage refiner planner implementer tester reviewer" {
		t.Errorf("it is %s after %q: %s", run.State, roles(run), run.Reason)
	}
	if _, err := os.Stat(e.WorkDir(run.ID)); err == nil {
		t.Error("a run that is done keeps its workspace")
	}
}

func TestARefusedRequestLeavesNoRun(t *testing.T) {
	for name, spoil := range map[string]func(*engine.Request){
		"an unknown runtime": func(r *engine.Request) { r.Runtime = "other" },
		"an unknown base":    func(r *engine.Request) { r.Base = "missing" },
		"a missing script":   func(r *engine.Request) { r.Script = filepath.Join(r.Repo, "missing.yaml") },
	} {
		h, request := &host{}, newRequest(t, "")
		e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: h}
		spoil(&request)
		if run, err := e.Run(t.Context(), request, nil); run != nil || !stop.IsSetup(err) || h.calls != nil || len(workspacetest.Must(e.Store.IDs())) > 0 {
			t.Errorf("%s: got %v, and the host's calls were %q", name, err, h.calls)
		}
	}
}

func TestOnlyWhatSettlesAHoldTakesItsRunOn(t *testing.T) {
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	id := workspacetest.Must(e.Run(t.Context(), newRequest(t, asks), nil)).ID
	for _, c := range []struct {
		with    engine.Resumption
		refused bool
	}{
		{engine.Resumption{}, false},
		{engine.Resumption{Approve: true}, true},
		{engine.Resumption{Note: "Be brief."}, true},
		{engine.Resumption{Answer: "The first.", ModelProfile: "economy"}, true},
		{engine.Resumption{Answer: "The first.", Script: filepath.Join(t.TempDir(), "missing.yaml")}, true},
	} {
		_, err := e.Resume(t.Context(), id, c.with)
		if run := workspacetest.Must(e.Load(id)); stop.IsSetup(err) != c.refused || run.State != record.NeedsHuman || roles(run) != "triage" || len(run.Task.Answers)+len(run.Task.Notes) > 0 {
			t.Errorf("%+v: got %v, and the run is %s with %+v", c.with, err, run.State, run.Task)
		}
	}
	if run := workspacetest.Must(e.Cancel(t.Context(), id)); run.State != record.Cancelled || run.Hold == nil {
		t.Errorf("once cancelled, it is %s with the hold %v", run.State, run.Hold)
	}
	if run := workspacetest.Must(e.Resume(t.Context(), id, engine.Resumption{Answer: "The first."})); run.State != record.Done || !strings.HasPrefix(roles(run), "triage triage refiner") {
		t.Errorf("once answered, it is %s after %q", run.State, roles(run))
	}
}
