package record

import (
	"encoding/json"
	"slices"
	"testing"

	"gh-factory/controller/config"
)

// oldSteps are commands as the first release stored them for the run r.
var oldSteps = map[string]Step{
	"":                    {},
	"gh factory resume r": {Action: ActionResume},
	"gh factory resume r --config '/my files/c.yaml'":                {Action: ActionResume},
	"gh factory resume r --data-dir '/a --approve b'":                {Action: ActionResume},
	"gh factory resume r --approve --data-dir /d":                    {Action: ActionApprove},
	"gh factory resume r --answer 'YOUR ANSWER'":                     {Action: ActionAnswer},
	"gh factory resume task --approve":                               {Action: ActionApprove, Run: "task"},
	"gh factory resume r --max-usd 0.5":                              {Action: ActionResume, Raise: config.Budget{MaxUSD: 0.5}},
	"gh factory resume r --max-tokens 60000000":                      {Action: ActionResume, Raise: config.Budget{MaxTokens: 6e7}},
	"gh factory resume r --max-minutes 120":                          {Action: ActionResume, Raise: config.Budget{MaxMinutes: 120}},
	"gh factory resume r --max-attempts 12":                          {Action: ActionResume, Raise: config.Budget{MaxAttempts: 12}},
	"gh factory apply r":                                             {Action: ActionApply},
	"gh factory apply r --unreviewed":                                {Action: ActionApplyUnreviewed},
	"gh factory publish r":                                           {Action: ActionPublish},
	"gh factory run --file /d/task.md --repo /r --runtime fake --pr": {Action: ActionStartAgain},
	"gh factory revise https://x/1 --repo /r":                        {Action: ActionStartAgain},
}

func TestOldCommandIsReadAsAStep(t *testing.T) {
	store := NewStore(t.TempDir())
	lease := create(t, store, "r")
	for next, want := range oldSteps {
		encoded, _ := json.Marshal(map[string]any{"format": 1, "id": "r", "state": Failed, "stage": Plan, "next": next})
		check(t, lease.Commit(encoded))
		run, err := store.Load("r")
		check(t, err)
		if run.NextStep != want || run.Next != next {
			t.Errorf("%q: got %+v, want %+v", next, run.NextStep, want)
		}
	}
}

func TestOldTextReplacesNothingThatIsStored(t *testing.T) {
	const blocked = "the implementer is blocked: no key"
	run := &Run{ID: "r", Next: "gh factory apply r", NextStep: Step{Action: ActionPublish}}
	run.Task.Answers = []Answer{{Question: blocked}, {Question: "triage has questions: " + blocked}, {Question: blocked, Cause: CauseGate}}
	run.readOldText()
	if a := run.Task.Answers; a[0].Cause != CauseBlocked || a[1].Cause != "" || a[2].Cause != CauseGate || run.NextStep.Action != ActionPublish {
		t.Errorf("got %+v, %+v", a, run.NextStep)
	}
}

func FuzzReadOldText(f *testing.F) {
	for next := range oldSteps {
		f.Add(next)
	}
	for _, next := range []string{" ", "gh factory", "gh factory resume", "gh factory resume r --max-usd", "gh factory resume r --max-tokens 1e99"} {
		f.Add(next)
	}
	actions := []Action{ActionResume, ActionApprove, ActionAnswer, ActionApply, ActionApplyUnreviewed, ActionPublish, ActionStartAgain}
	f.Fuzz(func(t *testing.T, next string) {
		run := Run{ID: "r", Next: next}
		run.readOldText()
		if run.Next != next || slices.Contains(actions, run.NextStep.Action) != (next != "") {
			t.Fatalf("got %q, %+v", run.Next, run.NextStep)
		}
		// What was opened has to be saved again.
		encoded, err := json.Marshal(run)
		check(t, err)
		var saved Run
		check(t, json.Unmarshal(encoded, &saved))
		if saved.readOldText(); saved.NextStep.Raise != run.NextStep.Raise || saved.NextStep.Action != run.NextStep.Action {
			t.Errorf("%+v was saved as %+v", run.NextStep, saved.NextStep)
		}
	})
}
