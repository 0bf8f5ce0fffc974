package runlog_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

const secret = "made-up-4f9c2e71b8d05a36"

func TestNoFileOfARunHoldsASecret(t *testing.T) {
	_, log := targettest.Run(t, targettest.Machine(t, "", "DEPLOY_TOKEN="+secret), nil)
	log.Run.Task.Title, log.Run.State, log.Run.Reason = "Rotate "+secret, record.Failed, "refused "+secret
	log.Note("saw %s", secret)
	log.Warn("saw " + secret)
	workspacetest.Check(t, errors.Join(log.WriteText("output.log", "saw "+secret), log.WriteJSON("artifact.json", []string{"saw " + secret})))
	stored := workspacetest.Must(log.Conclude())
	files := workspacetest.Read(t, log.Run.Dir)
	for _, name := range []string{record.RunFile, record.ReportFile, "output.log", "artifact.json"} {
		if files[name] == "" {
			t.Errorf("%s was not written", name)
		}
	}
	for name, content := range files {
		if strings.Contains(content, secret) {
			t.Errorf("%s holds the secret", name)
		}
	}
	if !strings.HasPrefix(stored.Task.Title, "Rotate ") || strings.Contains(stored.Task.Title, secret) {
		t.Errorf("the stored title is %q", stored.Task.Title)
	}
	for _, spent := range []bool{false, true} {
		if err := log.Conceal(stop.Setupf("bad key %s", secret), spent); strings.Contains(err.Error(), secret) || stop.IsPrerequisite(err) == spent {
			t.Errorf("with spent=%t, the error is %#v", spent, err)
		}
	}
}

func TestAWarningIsGivenOnce(t *testing.T) {
	m, shown := targettest.Machine(t, ""), 0
	m.Observe = func(record.Event) { shown++ }
	_, log := targettest.Run(t, m, nil)
	log.Warn("one", "two", "one")
	log.Warn("two")
	if strings.Join(log.Run.Warnings, " ") != "one two" || shown != 2 {
		t.Errorf("the warnings are %q, and %d were shown", log.Run.Warnings, shown)
	}
}

func TestSpendingSurvivesACrash(t *testing.T) {
	input, output := int64(900), int64(100)
	usage := agent.Usage{ModelCalls: 1, InputTokens: &input, OutputTokens: &output}
	for name, loseJournal := range map[string]bool{"from the journal": false, "from the record, when the journal is lost": true} {
		t.Run(name, func(t *testing.T) {
			m := targettest.Machine(t, "")
			resolved, log := targettest.Run(t, m, nil)
			log.Run.Invocations = []record.Invocation{{Number: 1, Usage: usage}, {Number: 2, Status: record.InvocationRunning}}
			log.Emit(record.Event{Invocation: 1, Usage: &usage})
			workspacetest.Check(t, log.Save())
			log.Emit(record.Event{Invocation: 2, Usage: &usage})
			want, wantCalls := int64(2000), 1
			if loseJournal {
				workspacetest.Check(t, os.Remove(filepath.Join(log.Run.Dir, "events.jsonl")))
				want, wantCalls = 1000, 0
			}
			again := workspacetest.Must(runlog.Open(resolved, workspacetest.Must(m.Load(log.Run.ID)), log.Lease))
			defer again.Close()
			if cut := again.Run.Invocations[1]; again.Recovered.Tokens != want || cut.Status != record.InvocationInterrupted || cut.Usage.ModelCalls != wantCalls {
				t.Errorf("recovered %d tokens, want %d; the call that was cut short is %+v", again.Recovered.Tokens, want, cut)
			}
		})
	}
}

func TestAPersonsEditOutlivesTheNextSave(t *testing.T) {
	m := targettest.Machine(t, "")
	_, log := targettest.Run(t, m, nil)
	log.Run.Findings = []record.Finding{{ID: "F1", Round: 1}, {ID: "F2", Round: 1}}
	workspacetest.Check(t, log.Save())
	workspacetest.Must(runlog.Amend(t.Context(), m, log.Run.ID, func(run *record.Run) error {
		run.Findings = append(run.Findings, record.Finding{ID: "H1"})
		for _, id := range []string{"F1", "H1"} {
			run.Finding(id).Category = "person"
			run.Finding(id).Revise(record.ByPerson, 0)
		}
		return nil
	}))
	log.Run.Findings[0].Category, log.Run.Findings[1].Category = "reviewer", "reviewer"
	workspacetest.Check(t, log.Save())
	var got []string
	for _, finding := range workspacetest.Must(m.Load(log.Run.ID)).Findings {
		got = append(got, finding.ID+" "+finding.Category)
	}
	if strings.Join(got, ", ") != "F1 person, F2 reviewer, H1 person" {
		t.Errorf("the findings are %q", got)
	}
}

func TestThePublicRunHasNoPathOfThisMachine(t *testing.T) {
	m := targettest.Machine(t, "")
	_, log := targettest.Run(t, m, nil)
	log.Run.Reason = "see " + filepath.Join(m.WorkDir(log.Run.ID), "tree", "a.go") + " and " + filepath.Join(m.Getenv("HOME"), "notes")
	if got := workspacetest.Must(log.Public()).Reason; got != "see ./a.go and ~/notes" {
		t.Errorf("the reason is %q", got)
	}
}

func TestNoNameLeadsOutOfTheRunsFolder(t *testing.T) {
	_, log := targettest.Run(t, targettest.Machine(t, ""), nil)
	if err := log.WriteText("../elsewhere", "text"); !targettest.Says(err, "outside the run's folder") {
		t.Errorf("the error is %v", err)
	}
}
