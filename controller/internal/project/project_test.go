package project_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/target"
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

// split is the planner's script for tasks that are each an id, and then those that it depends on.
func split(tasks ...string) string {
	script := "project_planner:\n  - submit:\n      title: Write files\n      summary: Several.\n      tasks:\n"
	for _, task := range tasks {
		ids := strings.Fields(task)
		script += fmt.Sprintf("        - {id: %s, title: Write %[1]s, description: Write it., depends_on: [%s]}\n", ids[0], strings.Join(ids[1:], ", "))
	}
	return script
}

func runs(role, command string) string {
	return fmt.Sprintf("%s:\n  - bash: {command: %q}\n  - submit: {outcome: changed, title: Write a file, summary: It is written.}\n", role, command)
}

func start(t *testing.T, e *engine.Engine, concurrency int, script string) *record.Run {
	return workspacetest.Must(e.Run(t.Context(), engine.Request{
		Task: record.Task{Title: "Write files", Description: "Several."}, Target: target.Target{Repo: workspacetest.Repository(t, workspacetest.Files{"base.txt": "base\n"})},
		Script: targettest.WriteScript(t, script), Project: &engine.ProjectOptions{Concurrency: concurrency},
	}, nil))
}

func expect(t *testing.T, run *record.Run, state record.State, statuses string) {
	t.Helper()
	var got []string
	for _, task := range run.Project.Tasks {
		got = append(got, task.ID+":"+string(task.Status))
	}
	if slices.Sort(got); run.State != state || strings.Join(got, " ") != statuses {
		t.Fatalf("the project is %s with %s: %s", run.State, got, run.Reason)
	}
}

// expectFiles applies the project's patch to its clone.
func expectFiles(t *testing.T, run *record.Run, want workspacetest.Files) {
	t.Helper()
	workspacetest.Git(t, run.Repository, "apply", filepath.Join(run.Dir, record.PatchFile))
	got := workspacetest.Read(t, run.Repository)
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") || name == "base.txt" })
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The tasks share a target, a budget and a journal, so this is one for the race detector.
func TestTasksRunSideBySideAndBecomeOneChange(t *testing.T) {
	const concurrency = 3
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	var begun, ended atomic.Int32
	together := make(chan struct{})
	e.Observe = func(event record.Event) {
		// Other events take no lock, which would order the tasks and hide their races.
		switch {
		case event.Source == "":
		case event.Kind == record.EventEnd:
			ended.Add(1)
		case event.Kind == record.EventRun:
			n := begun.Add(1)
			if n == concurrency {
				close(together)
			} else if n-ended.Load() > concurrency {
				t.Errorf("%s began with no place free", event.Source)
			}
			select {
			case <-together:
			case <-time.After(time.Minute):
				t.Errorf("no other task began beside %s", event.Source)
			}
		}
	}
	script := split("a", "b", "c", "d", "both a b") + runs("implementer/both", "cat a.txt b.txt >both.txt")
	for _, id := range []string{"a", "b", "c", "d"} {
		script += runs("implementer/"+id, fmt.Sprintf("echo %s >%[1]s.txt", id))
	}
	run := start(t, e, concurrency, script)
	expect(t, run, record.Done, "a:integrated b:integrated both:integrated c:integrated d:integrated")
	expectFiles(t, run, workspacetest.Files{"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "d.txt": "d\n", "both.txt": "a\nb\n"})
	if begun.Load() != 5 || run.Project.Used().Attempts != 5 || workspacetest.Must(e.Load(record.Latest)).ID != run.ID {
		t.Errorf("%d runs began, and used %+v; or the project is not the last run", begun.Load(), run.Project.Used())
	}
}

func TestAStoppedTaskBlocksOnlyThoseThatNeedIt(t *testing.T) {
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	run := start(t, e, 2, split("a", "b", "c b")+runs("implementer/a", "echo a >a.txt")+
		`triage/b: [{submit: {decision: ask, kind: chore, complexity: L1, risk: R0, summary: Unclear., questions: ["Which?"]}}]`)
	expect(t, run, record.NeedsHuman, "a:integrated b:stopped c:blocked")
	if want := "resume " + run.Project.Task("b").Run + " --answer"; run.Hold.Cause != record.CauseTasks || !strings.Contains(run.Next, want) {
		t.Errorf("it is held for %s, and goes on with %q", run.Hold.Cause, run.Next)
	}
	run = workspacetest.Must(e.Resume(t.Context(), run.ID, engine.Resumption{Approve: true}))
	expect(t, run, record.Done, "a:integrated b:left_out c:left_out")
	expectFiles(t, run, workspacetest.Files{"a.txt": "a\n"})
	if !strings.Contains(run.Candidate().Summary, "Write b") {
		t.Errorf("the commit does not name what was left out: %s", run.Candidate().Summary)
	}
}

func TestAConflictBetweenTasksIsRepaired(t *testing.T) {
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	run := start(t, e, 2, split("a", "b")+runs("implementer/a", "echo a >same.txt")+runs("implementer/b", "echo b >same.txt")+
		runs("implementer", "sed -i.old '/^[<=>|]/d' same.txt; rm same.txt.old"))
	expect(t, run, record.Done, "a:integrated b:integrated")
	expectFiles(t, run, workspacetest.Files{"same.txt": "a\nb\n"})
}
