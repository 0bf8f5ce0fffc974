package ask

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/taskfile"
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

// paidModel is a host and its runtime. It charges a quarter for each answer, as a rehearsal's cost never counts.
type paidModel struct {
	engine.Laptop
	*fake.Runtime
	answer string
	asked  agent.Request
}

func (m *paidModel) Terms() engine.Terms { return engine.Terms{Agents: &runtimes.Agents{Runtime: m}} }

func (m *paidModel) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	m.asked = req
	ctx, conversation := agent.Begin(ctx, req)
	conversation.Used(agent.Usage{ModelCalls: 1}.Costing(0.25))
	conversation.Said(m.answer)
	return conversation.End(ctx)
}

// finishedRun has a change, and a check that printed something and failed.
func finishedRun(t *testing.T) (*engine.Engine, *record.Run) {
	t.Helper()
	e := &engine.Engine{Machine: targettest.Machine(t, "budget: {max_attempts: 1}\nrepository: {commands: {verify: [sh check.sh]}}"), Host: engine.Laptop{}}
	request := engine.Request{Task: record.Task{Title: "Mend the pager", Description: "It is wrong."}}
	request.Repo = workspacetest.Repository(t, workspacetest.Files{"untouched.txt": "a\n", "check.sh": "echo PRINTED; test ! -e new.txt\n"})
	request.Script = targettest.WriteScript(t, `implementer:
  - create: {path: new.txt, file_text: "WRITTEN\n"}
  - submit: {outcome: changed, title: Add a file, summary: It lacked a file.}`)
	run, err := e.Run(t.Context(), request, nil)
	if err != nil || len(run.Attempts) != 1 {
		t.Fatalf("got the run %+v, and %v", run, err)
	}
	return e, run
}

func TestAQuestionIsStoredWithItsCost(t *testing.T) {
	e, run := finishedRun(t)
	for i, c := range []struct {
		runtime         record.Runtime
		answer, failure string
		totalUSD        float64
	}{
		{record.RuntimeAPI, "Because.", "", 0.25},
		{record.RuntimeAPI, "", "gave no answer", 0.5},
		{record.RuntimeFake, "A rehearsal is free.", "", 0.5},
	} {
		e.Host = &paidModel{answer: c.answer}
		question, err := Ask(t.Context(), e, run.ID, Inquiry{Question: " Why?\r\n", Runtime: c.runtime})
		stored := workspacetest.Must(e.Load(run.ID))
		if !targettest.Says(err, c.failure) || question.Answer != c.answer || len(stored.Questions) != i+1 {
			t.Fatalf("%+v gives %+v and %v, and %d are stored", c, question, err, len(stored.Questions))
		}
		if got := stored.Questions[i]; got.Text != "Why?" || got.Answer != c.answer || got.Model != run.Settings.Models.Researcher.Model {
			t.Errorf("%+v is stored as %+v", c, got)
		}
		if total := stored.TotalUsage().USD(); total == nil || *total != c.totalUSD {
			t.Errorf("after %+v the total is %s", c, stored.DescribeUsage())
		}
		if stored.State != run.State || stored.Usage.ModelCalls != run.Usage.ModelCalls || len(stored.Invocations) != len(run.Invocations) {
			t.Errorf("%+v changed the run itself", c)
		}
	}
}

func TestACleanRoomIsShownTheRecordAndNoSource(t *testing.T) {
	e, run := finishedRun(t)
	for _, cleanRoom := range []bool{false, true} {
		model := &paidModel{answer: "Because."}
		e.Host = model
		question, err := Ask(t.Context(), e, run.ID, Inquiry{Question: "Why so?", CleanRoom: cleanRoom})
		if err != nil || question.CleanRoom != cleanRoom {
			t.Fatalf("got %+v, %v", question, err)
		}
		for text, isSource := range map[string]bool{
			"Why so?": false, "Mend the pager": false, "It lacked a file.": false, "sh check.sh": false,
			"WRITTEN": true, "PRINTED": true, "untouched.txt": true,
		} {
			if shown := strings.Contains(model.asked.Prompt, text); shown == (cleanRoom && isSource) {
				t.Errorf("clean room=%t: %q is shown=%t", cleanRoom, text, shown)
			}
		}
		tools := model.asked.Tools
		if canRead := slices.ContainsFunc(tools, func(tool agent.Tool) bool { return tool.Name == "view" }); cleanRoom && len(tools) > 0 || !cleanRoom && !canRead {
			t.Errorf("clean room=%t: it has %d tools", cleanRoom, len(tools))
		}
	}
}

func TestARefusedQuestionLeavesNoTrace(t *testing.T) {
	e, run := finishedRun(t)
	for _, c := range []struct {
		inquiry Inquiry
		want    string
	}{
		{Inquiry{Question: " \r\n"}, "a question has some words"},
		{Inquiry{Question: strings.Repeat("x", taskfile.MaxBytes+1)}, "at most 256 KiB"},
		{Inquiry{Question: "Why?", Runtime: "gpt"}, "unknown runtime"},
	} {
		if _, err := Ask(t.Context(), e, run.ID, c.inquiry); !targettest.Says(err, c.want) || !stop.IsSetup(err) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	if stored := workspacetest.Must(e.Load(run.ID)); len(stored.Questions) > 0 {
		t.Errorf("%d are stored", len(stored.Questions))
	}
}
