package stage_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/record"
)

func TestPolishAddsAnAttemptOnlyForAnotherTree(t *testing.T) {
	for _, c := range []struct {
		name, tree              string
		guidance                pipeline.Outcome
		conversations, attempts int
	}{
		{"simplified", "long", pipeline.Outcome{}, 1, 2},
		{"left as it was", "t", pipeline.Outcome{}, 1, 1},
		{"nothing to go by", "long", pipeline.Outcome{Signal: pipeline.Unpolished}, 0, 1},
		{"the research fails", "long", pipeline.Outcome{Err: errBroken}, 0, 1},
	} {
		run := newRun(record.Attempt{Number: 1, Tree: c.tree, Title: "Green"})
		guide := func(context.Context, *record.Run, *record.Attempt) (pipeline.Outcome, error) {
			return c.guidance, c.guidance.Err
		}
		o, err := stage.Polish(agents{run: run, artifact: role.Polishing{}}, workspace{}, guide)(t.Context(), run, &run.Attempts[0])
		if !errors.Is(err, c.guidance.Err) || o.Signal != c.guidance.Signal || len(run.Invocations) != c.conversations || len(run.Attempts) != c.attempts {
			t.Errorf("%s: got %+v, %v, after %d conversations and %d attempts", c.name, o, err, len(run.Invocations), len(run.Attempts))
		}
		if last := run.LastAttempt(); (o.Change == 2) != (c.attempts == 2) || last.Polish != (c.attempts == 2) || last.Title != "Green" {
			t.Errorf("%s: it made attempt %d, and the last is %+v", c.name, o.Change, last)
		}
	}
}

func TestARoleWorksOnTheChangeThatItsStageWasGiven(t *testing.T) {
	run := newRun(record.Attempt{Number: 1}, record.Attempt{Number: 2})
	given, shown := &run.Attempts[0], []*record.Attempt(nil)
	failing := agents{run: run, err: errBroken, refused: true, shown: &shown}
	proceed := stage.Summarized(func(context.Context) (string, error) { return "", nil })
	for _, work := range []stage.Func{
		stage.RunRole(failing, role.Tester), stage.Plan(failing, nil), stage.Implement(failing, workspace{}, noNote),
		stage.Polish(failing, workspace{}, proceed), stage.Review(failing, nil),
	} {
		shown = nil
		if _, err := work(t.Context(), run, given); !errors.Is(err, errBroken) || !slices.Equal(shown, []*record.Attempt{given}) {
			t.Errorf("the role was shown %v, and the stage ended with %v", shown, err)
		}
	}
}
