package publish

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/toolbox"
)

// What a brief may hold of CI's words. A matrix of jobs mostly fails alike.
const (
	maxLogsShown = 5
	maxCheckText = 4 << 10
)

// examine corrects the state of each failed check that is not the change's fault, and returns the others as feedback.
func examine(ctx context.Context, t *target.Resolved, redactor *redact.Redactor, checks []forge.Check, baseBranch, baseSHA string) ([]record.Feedback, error) {
	if !slices.ContainsFunc(checks, func(check forge.Check) bool { return check.State == record.CheckFailed }) {
		return nil, nil
	}
	onBase, err := baseChecks(ctx, t, baseBranch, baseSHA)
	if err != nil {
		return nil, err
	}
	var feedback []record.Feedback
	for i, check := range checks {
		if check.State != record.CheckFailed {
			continue
		}
		if onBase[check.Name] == record.CheckFailed {
			checks[i].State = record.CheckFailsOnBase
			continue
		}
		text, infrastructure, err := explain(ctx, t, redactor, check)
		if err != nil {
			return nil, err
		}
		if infrastructure {
			checks[i].State = record.CheckInfrastructure
			continue
		}
		if len(feedback) >= maxLogsShown {
			text = "Its log is left out, as so many checks failed."
		}
		feedback = append(feedback, record.Feedback{ID: fmt.Sprint("CI", len(feedback)+1), Check: cmp.Or(check.Name, "a check"), Text: text, URL: check.URL})
	}
	return feedback, nil
}

// baseChecks prefers the verdict on the base's tip, which is what CI merges the change into.
func baseChecks(ctx context.Context, t *target.Resolved, branch, baseSHA string) (map[string]record.CheckState, error) {
	tip, err := t.FetchBase(ctx, branch)
	if err != nil {
		return nil, err
	}
	states := map[string]record.CheckState{}
	for _, commit := range slices.Compact([]string{baseSHA, tip}) {
		checks, err := t.GitHub.Checks(ctx, t.Repo.Repo, commit)
		if err != nil {
			return nil, err
		}
		// Of two checks with one name, the one that passed speaks for the base, so that no failure is excused in error.
		for _, state := range []record.CheckState{record.CheckFailed, record.CheckPassed} {
			for _, check := range checks {
				if check.State == state {
					states[check.Name] = state
				}
			}
		}
	}
	return states, nil
}

// explain returns what a failed check says, and whether CI's own machinery was at fault.
func explain(ctx context.Context, t *target.Resolved, redactor *redact.Redactor, check forge.Check) (text string, infrastructure bool, err error) {
	annotations, err := t.GitHub.Annotations(ctx, t.Repo.Repo, check)
	if err != nil {
		return "", false, err
	}
	captured := toolbox.NewCapture(0)
	err = t.GitHub.Log(ctx, t.Repo.Repo, check, func() io.Writer {
		captured = toolbox.NewCapture(toolbox.MaxLog)
		return toolbox.WithoutEscapes(captured)
	})
	log := redactor.String(captured.String())
	said := toolbox.Clip(redactor.String(strings.Join(append(annotations, check.Summary), "\n")), maxCheckText)
	text = cmp.Or(strings.TrimSpace(said+"\n"+ci.Excerpt(log)), "It gave no log.")
	return text, ci.IsInfrastructure(log, annotations), err
}
