package conversation_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/conversation"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// model is the fake runtime, which keeps its requests. before may act first, or fail in its place.
type model struct {
	agent.Runtime
	before   func(agent.Request) error
	requests []agent.Request
}

func (m *model) Run(ctx context.Context, request agent.Request) (agent.Result, error) {
	if m.requests = append(m.requests, request); m.before != nil {
		if err := m.before(request); err != nil {
			return agent.Result{}, err
		}
	}
	return m.Runtime.Run(ctx, request)
}

const secret = "made-up-secret-5c1e77"

func open(t *testing.T, settings, script string) (*conversation.Roles, *model) {
	m := targettest.Machine(t, settings)
	m.Environ = append(m.Environ, "SHOP_TOKEN="+secret)
	at := workspacetest.Must(m.Resolve(t.Context(), target.Target{Repo: workspacetest.Repository(t, workspacetest.Files{"a.txt": "TEXT-OF-A " + secret + "\n", "AGENTS.md": "RULE-OF-THE-BASE\n"})}))
	run := at.NewRun()
	run.State, run.Baseline, run.Task = run.Stage, &record.CheckRun{}, record.Task{Title: "Fix it", Description: "THE-TASK " + secret}
	lease := workspacetest.Must(m.Store.Create(t.Context(), run.ID))
	log := workspacetest.Must(runlog.Open(at, run, lease))
	parts, stub := checks.New(at, log, m.WorkDir(run.ID)), &model{Runtime: fake.New(fake.Script{})}
	t.Cleanup(func() { parts.Workspaces.Close(); log.Close(); lease.Release() })
	workspacetest.Check(t, parts.Workspaces.Open(t.Context()))
	if script != "" {
		stub.Runtime = fake.New(workspacetest.Must(fake.ParseScript("script", []byte(script))))
	}
	return &conversation.Roles{Target: at, Log: log, Workspaces: parts.Workspaces, Work: parts.Work, Tester: parts.Tester, Agents: stub, Meter: &budget.RunMeter{Run: run}}, stub
}

// runRoles returns each role's request. The implementer's edits become an attempt.
func runRoles(t *testing.T, r *conversation.Roles, stub *model, names ...string) map[string]agent.Request {
	requests := map[string]agent.Request{}
	for _, name := range names {
		workspacetest.Check(t, r.RunRole(t.Context(), name, config.Model{Model: "any"}, r.Log.Run.LastAttempt()))
		if requests[name] = stub.requests[len(stub.requests)-1]; name == role.Implementer {
			change := record.Attempt{Number: 1, Summary: role.Of(r.Log.Run).Implementation.Summary, Checks: &record.CheckRun{}, Proof: &record.Proof{}}
			workspacetest.Check(t, r.Work.Capture(t.Context(), &change))
			r.Log.Run.Attempts = append(r.Log.Run.Attempts, change)
		}
	}
	return requests
}

var usualRoles = []string{role.Triage, role.Refiner, role.Planner, role.Implementer, role.Tester, role.Reviewer}

func TestOnlyTheImplementerAndTheTesterCanWriteOrRun(t *testing.T) {
	for _, c := range []struct{ settings, script, others, implementer string }{
		{"", "", "codeact glob grep view", "bash codeact create edit glob grep view"},
		{"tools: {disabled: [bash, codeact]}", "", "glob grep view", "create edit glob grep view"},
		{"tools: {codeact: exclusive}", "", "codeact", "codeact"},
		{"", "planner: [{submit: {summary: Add it., steps: [Add it.], scope: [.], test_strategy: None., dependencies: [leftpad]}}]", "codeact glob grep view", "bash codeact create edit glob grep install view"},
	} {
		r, stub := open(t, c.settings, c.script)
		for name, request := range runRoles(t, r, stub, usualRoles...) {
			var tools []string
			for _, tool := range request.Tools {
				tools = append(tools, tool.Name)
			}
			want := c.others
			if slices.Sort(tools); name == role.Implementer {
				want = c.implementer
			} else if name == role.Tester {
				want = strings.Replace(c.implementer, " install", "", 1)
			}
			if strings.Join(tools, " ") != want {
				t.Errorf("with %q, the %s has %s, want %s", c.settings+c.script, name, tools, want)
			}
		}
	}
}

func TestWhatEachRoleIsTold(t *testing.T) {
	r, stub := open(t, "", `
triage:
  - view: {path: a.txt}
  - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, summary: Clear.}
refiner: [{submit: {problem: Wrong., acceptance_criteria: [THE-CRITERION]}}]
planner: [{submit: {summary: THE-PLAN, steps: [Edit it.], scope: [.], test_strategy: None.}}]
implementer:
  - create: {path: b.txt, file_text: THE-CHANGE}
  - submit: {outcome: changed, title: Fix it, summary: THE-ACCOUNT}`)
	requests := runRoles(t, r, stub, usualRoles...)
	for text, want := range map[string][]string{
		"THE-TASK": usualRoles, "RULE-OF-THE-BASE": usualRoles, "TEXT-OF-A": usualRoles[1:4], "THE-CRITERION": usualRoles[2:],
		"THE-PLAN": {role.Implementer}, "THE-CHANGE": {role.Tester, role.Reviewer}, "THE-ACCOUNT": nil, secret: nil,
	} {
		told := slices.DeleteFunc(slices.Clone(usualRoles), func(name string) bool { return !strings.Contains(requests[name].System+requests[name].Prompt, text) })
		if !slices.Equal(told, want) {
			t.Errorf("%s reaches %q, want %q", text, told, want)
		}
	}
	stored := workspacetest.Read(t, r.Log.Run.Dir)
	if !strings.Contains(stored["invocations/01-triage/transcript.jsonl"], "TEXT-OF-A [REDACTED]") || strings.Contains(fmt.Sprint(stored), secret) {
		t.Error("the transcript lacks what was read, or the run's folder holds the secret")
	}
}

func TestAChangeCannotInstructItsReviewer(t *testing.T) {
	r, stub := open(t, "", `implementer:
  - edit: {path: AGENTS.md, old_str: OF-THE-BASE, new_str: OF-THE-CHANGE}
  - submit: {outcome: changed, title: Fix it, summary: Done.}`)
	request := runRoles(t, r, stub, usualRoles...)[role.Reviewer]
	if told := request.System + request.Prompt; strings.Count(told, "RULE-OF-THE-CHANGE") != 1 || !strings.Contains(told, "+RULE-OF-THE-CHANGE") {
		t.Errorf("the new rule is not in the diff alone:\n%s", told)
	}
}

func TestOnlyACrashOrASilenceStartsAConversationAgain(t *testing.T) {
	for _, c := range []struct {
		kind  agent.FailureKind
		times int
		want  string
	}{
		{agent.FailureCrash, 2, "failed failed finished"},
		{agent.FailureStall, 9, "failed failed failed"},
		{agent.FailureProvider, 1, "failed"},
	} {
		r, stub := open(t, "", "")
		stub.before = func(agent.Request) error {
			if stored := workspacetest.Must(r.Target.Load(r.Log.Run.ID)); len(stored.Invocations) != len(stub.requests) {
				t.Error("the model was called before its conversation was stored")
			}
			if len(stub.requests) > c.times {
				return nil
			}
			return &agent.Failure{Kind: c.kind, Cause: "it broke"}
		}
		err := r.RunRole(t.Context(), role.Triage, config.Model{}, r.Log.Run.LastAttempt())
		var got []string
		for _, invocation := range r.Log.Run.Invocations {
			got = append(got, string(invocation.Status))
		}
		if strings.Join(got, " ") != c.want || (err == nil) != strings.HasSuffix(c.want, "finished") {
			t.Errorf("%s: got %s, and %v", c.kind, got, err)
		}
	}
}

func TestTheCallThatPassesACapMaySubmitButNotGoOn(t *testing.T) {
	for script, want := range map[string]record.InvocationStatus{"": record.InvocationFinished, "triage: [{view: {path: a.txt}}]": record.InvocationInterrupted} {
		r, stub := open(t, "budget: {max_tokens: 100}", script)
		stub.before = func(request agent.Request) error {
			return request.Observe(agent.Event{Kind: agent.EventUsage, Usage: &agent.Usage{ModelCalls: 1, InputTokens: new(int64(100)), OutputTokens: new(int64(1))}})
		}
		if err := r.RunRole(t.Context(), role.Triage, config.Model{}, r.Log.Run.LastAttempt()); r.Log.Run.Invocations[0].Status != want {
			t.Errorf("%q: it is %s, with %v", script, r.Log.Run.Invocations[0].Status, err)
		}
		if err := r.RunRole(t.Context(), role.Refiner, config.Model{}, r.Log.Run.LastAttempt()); stop.CauseOf(err) != record.CauseBudget || len(stub.requests) != 1 {
			t.Errorf("%q: the next role got %v", script, err)
		}
	}
}

func TestAConversationKeepsWhatItReadAndRan(t *testing.T) {
	r, stub := open(t, "", `implementer:
  - view: {path: a.txt, view_range: [1, 1]}
  - bash: {command: echo THE-OUTPUT}
  - create: {path: b.txt, file_text: THE-CHANGE}
  - submit: {outcome: changed, title: Fix it, summary: Done.}`)
	runRoles(t, r, stub, usualRoles[:4]...)
	invocation := r.Log.Run.Invocations[3]
	if !slices.Equal(invocation.FilesRead, []string{"a.txt"}) || !slices.Equal(invocation.LinesRead, []record.Lines{{Path: "a.txt", First: 1, Last: 1}}) {
		t.Errorf("it read %q, and the lines %v", invocation.FilesRead, invocation.LinesRead)
	}
	if log := workspacetest.Read(t, r.Log.Run.Dir)[invocation.Dir+"/commands.log"]; strings.Count(log, "THE-OUTPUT") != 2 {
		t.Errorf("the log lacks the command or its output: %q", log)
	}
}
