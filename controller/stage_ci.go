package controller

import (
	"context"
	"fmt"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

const maxCIRepairs = 3

// watchCI waits for the published commit's checks. Only a failure that is the change's own goes to a model.
func (d *driver) watchCI(ctx context.Context) (result, error) {
	watch, err := d.newWatch(ctx)
	if err != nil {
		return result{}, err
	}
	for {
		if moved, err := watch.poll(ctx); err != nil || moved.signal == carried {
			return moved, err
		}
		if watch.isOver() {
			break
		}
		select {
		case <-ctx.Done():
			return result{}, context.Cause(ctx)
		case <-time.After(watch.pause()):
		}
		if err := d.renewClaim(ctx); err != nil {
			return result{}, err
		}
	}
	outcome, feedback, err := watch.conclude(ctx)
	if err != nil {
		return result{}, err
	}
	d.run.PullRequest.CI = &outcome
	d.readEdits() // People had time to add or dismiss findings.
	if outcome.Outcome != record.CISuperseded {
		if err := d.redescribe(ctx, watch.pull); err != nil {
			return result{}, err
		}
	}
	return d.actOnCI(ctx, watch.pull, feedback)
}

func (d *driver) actOnCI(ctx context.Context, pull forge.Pull, feedback []record.Feedback) (result, error) {
	recorded, p := d.run.PullRequest, d.run.Publishing
	words := recorded.CI.Describe()
	stop := func(remedy string) (result, error) {
		return result{}, &hold{Hold: record.Hold{Cause: record.CauseCI, Reason: words + "\n" + remedy}}
	}
	switch recorded.CI.Outcome {
	case record.CIPending:
		return result{}, parked(words)
	case record.CIAwaitingApproval:
		return stop("Someone with write access has to approve it on " + pull.URL + ". A pull request from a newcomer's fork, or made with GITHUB_TOKEN, needs that.")
	case record.CICancelled, record.CIInfrastructure:
		return stop("No repair was spent. Run it again from " + pull.URL + "/checks.")
	case record.CINone:
		d.warn("no CI started, which is not green. A workflow may skip drafts or these paths, and a push made with GITHUB_TOKEN starts none; " +
			"where there is no CI, set ci.enabled to false")
	case record.CIFailed:
		switch {
		case recorded.Repaired == recorded.Head:
			return stop("The implementer found nothing to change. If the check is flaky, run it again.")
		case taskTally(d.run).CIRepairs >= maxCIRepairs:
			how := "gh factory revise"
			if d.controller.options.Job != nil {
				how = "the comment /factory revise"
			}
			return stop(fmt.Sprintf("All %d CI repairs are used. Push a fix, or ask for one more with %s.", maxCIRepairs, how))
		}
		p.Feedback, recorded.Repaired = feedback, recorded.Head
		p.CIRepairs++
		return result{repair, words}, nil
	case record.CIGreen:
		if pull.Draft && d.run.Settings.PullRequest.ReadyWhenGreen && blockingFindings(d.run) == "" {
			if err := d.site.github.MarkReady(ctx, pull); err != nil {
				return result{}, err
			}
			recorded.Draft = false
		}
	}
	return result{proceed, words}, nil
}
