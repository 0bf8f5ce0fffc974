package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Join fills a new run in from a person's pull request. The run has its runtime.
func Join(ctx context.Context, t *target.Resolved, run *record.Run, pull forge.Pull, holder string) error {
	if pull.Source.Name == "" {
		return fmt.Errorf("the fork of %s is gone: have its author open it anew", pull.URL)
	}
	guest := &record.Guest{Fork: !pull.Source.Is(t.Repo.Repo), Seen: pull.Head, Ledger: t.Repo.Qualified()}
	own, err := t.Owns(ctx, pull.Source)
	if own && t.Repo.ReadOnly {
		guest.Ledger = pull.Source.Qualified()
	}
	if err := cmp.Or(err, t.GitHub.CheckPush(ctx, forge.RepoNamed(guest.Ledger))); err != nil {
		return err
	}
	p := startRevision(t, run, pull)
	p.Guest, p.Task = guest, ledger.GuestTask(run.Runtime, pull.Number)
	taskLedger, err := ledger.Open(ctx, t, run, holder)
	if err != nil {
		return err
	}
	writes, err := t.GitHub.CanWrite(ctx, t.Repo.Repo, pull.Author)
	if err != nil && !forge.IsRefusal(err) {
		return err
	}
	guest.Offers, guest.Stranger = taskLedger.Offers, !writes
	// No plan stands behind their work. A dependency or a protected file still stops at its gate.
	const problem = "Revise a person's pull request: answer its feedback, and resolve its conflicts."
	run.Risk, p.Inherited = "R1", role.StandIns(
		role.Assessment{Decision: role.Accept, Kind: "bug", Complexity: "L2", Risk: "R1", Summary: problem},
		role.Specification{Problem: problem, AcceptanceCriteria: []string{"Each request is met or answered, and each failing check is mended.", "All else stays as its author wrote it."}},
		role.Plan{Summary: "Make the smallest change that does so.", Scope: []string{"."}},
		role.Implementation{Outcome: role.Changed, Summary: "See the task, which is the pull request's description."},
	)
	description := visible(pull.Body)
	if guest.Fork || guest.Stranger {
		description = markdown.Quote(description)
	}
	if guest.Fork {
		t.Warnings = append(t.Warnings, fmt.Sprintf("the work is bound to commit %.12s of the fork %s, whose code runs in the sandbox", pull.Head, pull.Source))
	}
	if why := whyLocked(t, pull, own); why != "" {
		t.Warnings = append(t.Warnings, "the revision will be offered as a patch, as "+why)
	}
	run.Task, err = taskfile.Tidy(record.Task{Title: cmp.Or(markdown.OneLine(visible(pull.Title)), fmt.Sprint("Pull request ", pull.Number)), Description: description})
	return err
}

// whyLocked is empty for a branch that the run may push to. own is whether its repository is the user's.
func whyLocked(t *target.Resolved, pull forge.Pull, own bool) string {
	switch fork := !pull.Source.Is(t.Repo.Repo); {
	case fork && !own && !pull.MaintainersMayEdit:
		return "the fork does not allow edits by maintainers"
	case !fork && pull.Branch == t.Repo.DefaultBranch:
		return "the pull request's branch is the default one"
	}
	return ""
}

// locked is a branch that takes no push. It says why.
type locked string

func (l locked) Error() string { return string(l) }

func (pub *Publisher) checkMayPush(ctx context.Context) error {
	pull, err := pub.target.GitHub.Pull(ctx, pub.pullReference())
	if err != nil {
		return err
	}
	own, err := pub.target.Owns(ctx, pull.Source)
	if why := whyLocked(pub.target, pull, own); why != "" && err == nil {
		return locked(why)
	}
	return err
}

// forkMoved stops work that would take in code which nobody has asked it to run.
func forkMoved(p *record.Publishing, head string) error {
	held := stop.Holdf(record.CausePullRequest, "the fork's branch has moved from %.7s to %.7s since the revision was asked for, so nothing was pushed: read the new commits, and ask again", p.Head, head)
	held.Next.Action = record.ActionStartAgain
	return held
}

// offer posts the revision as a patch.
func (pub *Publisher) offer(ctx context.Context, why locked) (pipeline.Outcome, error) {
	p := pub.run.Publishing
	patch, err := pub.target.Staging.Patch(ctx, p.Head, pub.run.Tree)
	if err == nil {
		err = pub.log.Lease.WriteFile(record.OfferedFile, patch)
	}
	if err != nil {
		return pipeline.Outcome{}, err
	}
	p.Guest.Offered = string(why)
	if err := errors.Join(pub.writeStatus(ctx), pub.answerReviews(ctx)); err != nil {
		return pipeline.Outcome{}, err
	}
	p.Feedback = nil
	return pipeline.Outcome{Signal: pipeline.Finished, Summary: "offered as a patch, as " + string(why)}, nil
}

// guestAccount is what a description would hold. It is empty until there is a revision to tell of.
func (pub *Publisher) guestAccount(ctx context.Context, run *record.Run) (string, error) {
	p, facts := run.Publishing, page.Facts{Run: run, Total: budget.TaskTally(run)}
	if !run.Reviewed() || p.Guest.Offered == "" && run.PullRequest.Tree != run.Tree {
		return "", nil
	} else if p.Guest.Offered == "" {
		return page.Revised(facts, nil)
	}
	patch, err := os.ReadFile(filepath.Join(pub.run.Dir, record.OfferedFile))
	hasBase, baseErr := pub.target.Contains(ctx, p.Head, run.BaseSHA, p.BaseBranch)
	if err := cmp.Or(err, baseErr); err != nil {
		return "", err
	}
	offer := &page.Offer{Merges: !hasBase}
	if pub.log.Redactor.String(string(patch)) == string(patch) {
		offer.Patch = string(patch)
	}
	return page.Revised(facts, offer)
}
