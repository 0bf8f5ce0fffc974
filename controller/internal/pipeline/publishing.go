package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// PublishRequested is a person's wish for a pull request. It can be repeated.
type PublishRequested struct{}

func (PublishRequested) decide(t *transition) {
	run := t.run
	run.Stage, run.Hold = record.Publish, nil
	// The description has to show what people did with the findings.
	touched := slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return f.LastByPerson() != nil })
	if pull := run.PullRequest; pull != nil && pull.Tree == run.Tree && len(run.Publishing.Feedback) == 0 && !touched {
		run.Stage, t.Done = record.CI, !run.Settings.CI.Enabled && run.State == record.Done
	}
}

// Unreviewed is nil when the checks and the review are about the very tree that the run holds, and passed.
func Unreviewed(run *record.Run) error {
	if c := run.Candidate(); !run.Reviewed() || c.Checks == nil || c.Checks.Tree != c.Tree || slices.ContainsFunc(c.Checks.Results, record.Check.Blocks) {
		return stop.Setupf("run %s holds no change that passed its checks and review%s", run.ID, stop.Instead(run))
	}
	return nil
}

// checkPublishable is the last guard before a push.
func (t *transition) checkPublishable() error {
	if err := Unreviewed(t.run); err != nil {
		return err
	}
	if subject := "publish " + t.run.Tree; !t.run.Candidate().Review.Approved && !t.run.Approved(subject) {
		return stop.ForPerson(record.Hold{
			Cause: record.CausePullRequest, Subjects: []string{subject},
			Reason: "the reviewer did not approve, though its late findings stand only as advice: read them, and decide whether to publish",
		})
	}
	return nil
}

// UploadRefused is a publish job that finds violations in a change that the build job had passed.
type UploadRefused struct{ Violations []record.Violation }

func (e UploadRefused) decide(t *transition) {
	change := t.run.Candidate()
	change.Violations, change.Status, t.run.Stage = e.Violations, record.AttemptGateFailed, record.Gate
	t.Stop = stop.Again(errors.New("the upload was refused: " + Messages(e.Violations)))
}

func (t *transition) publish(o Outcome) verdict {
	if o.Signal == Proceed && !t.run.Settings.CI.Enabled {
		o.Signal = Finished
	}
	return goes(o.Signal, "%s", o.Summary)
}

// ci gives a model only a failure that is the change's own.
func (t *transition) ci(o Outcome) verdict {
	if o.Signal == Merged {
		return goes(Merged, "%s", o.Summary)
	}
	pull, p := t.run.PullRequest, t.run.Publishing
	v := goes(Proceed, "%s", pull.CI.Describe())
	hold := func(remedy string, args ...any) {
		v.stop = stop.Holdf(record.CauseCI, "%s\n%s", v.summary, fmt.Sprintf(remedy, args...))
	}
	switch outcome := pull.CI.Outcome; {
	case outcome == record.CIPending:
		v.stop = stop.Wait(v.summary)
	case outcome == record.CIAwaitingApproval:
		hold("Someone with write access has to approve it on %s. A pull request from a newcomer's fork, or made with GITHUB_TOKEN, needs that.", pull.URL)
	case outcome == record.CICancelled || outcome == record.CIInfrastructure:
		hold("No repair was spent. Run it again from %s/checks.", pull.URL)
	case outcome == record.CINone:
		t.Warnings = append(t.Warnings, "no CI started, which is not green. A workflow may skip drafts or these paths, and a push made with GITHUB_TOKEN starts none; "+
			"where there is no CI, set ci.enabled to false")
	case outcome != record.CIFailed:
	case pull.Repaired == pull.Head:
		hold("The implementer found nothing to change. If the check is flaky, run it again.")
	case budget.TaskTally(t.run).CIRepairs >= MaxCIRepairs:
		hold("All %d CI repairs are used. Push a fix, or ask for one more with %s.", MaxCIRepairs, o.HowToRevise)
	default:
		p.Feedback, pull.Repaired, v.signal = o.Feedback, pull.Head, repair
		p.CIRepairs++
	}
	return v
}
