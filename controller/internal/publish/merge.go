package publish

import (
	"context"
	"fmt"
	"strings"

	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// joined is the change, joined with commits that others made.
type joined struct {
	// onto names those commits, and base is the commit that the change is measured from afterwards.
	onto, base string
	tree       string
	conflicts  []string
}

// adopt makes the joined tree the run's candidate, to be checked and reviewed like any other. It costs no attempt.
func (pub *Publisher) adopt(ctx context.Context, c joined, title, summary string) (pipeline.Outcome, error) {
	if err := pipeline.CheckMerges(pub.run); err != nil {
		return pipeline.Outcome{}, err
	}
	pub.closeWorkspace()
	w, err := workspace.Open(ctx, pub.target.Clone, pub.target.WorkDir(pub.run.ID), c.base)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	if c.tree == w.BaseTree {
		return pipeline.Outcome{}, stop.Holdf(record.CausePullRequest, "%s already holds the change", pub.run.Publishing.BaseBranch)
	}
	attempt := record.Attempt{
		Number: len(pub.run.Attempts) + 1, Status: record.AttemptPending, Title: title, Summary: summary,
		Carried: c.onto, Conflicts: c.conflicts, Parent: c.base, Tree: c.tree,
	}
	if err := patches.Store(ctx, pub.log, w, &attempt); err != nil {
		return pipeline.Outcome{}, err
	}
	if attempt.Patch == "" {
		return pipeline.Outcome{}, stop.Holdf(record.CausePullRequest, "the change cannot be carried onto %s: %s", c.onto, pipeline.Messages(attempt.Violations))
	}
	pub.run.Attempts = append(pub.run.Attempts, attempt)
	pub.run.BaseSHA, pub.target.BaseSHA, pub.run.Baseline = c.base, c.base, nil
	summary = "carried onto " + c.onto
	if len(c.conflicts) > 0 {
		summary += ", with conflicts in " + strings.Join(c.conflicts, ", ")
	}
	return pipeline.Outcome{Signal: pipeline.Merged, Summary: summary}, nil
}

// mergeHead keeps the commits that people added to the branch.
func (pub *Publisher) mergeHead(ctx context.Context, head, tip string) (pipeline.Outcome, error) {
	t, p, candidate := pub.target, pub.run.Publishing, pub.run.Candidate()
	c := joined{onto: fmt.Sprintf("%s at %.7s", p.Branch, head)}
	var err error
	if c.tree, c.conflicts, err = t.Staging.Merge(ctx, p.Head, candidate.Tree, head); err != nil {
		return pipeline.Outcome{}, err
	}
	// They may have brought the base in.
	if c.base, err = t.MergeBase(ctx, head, tip, p.BaseBranch); err != nil {
		return pipeline.Outcome{}, err
	}
	if older, err := t.Contains(ctx, pub.run.BaseSHA, c.base, p.BaseBranch); err != nil {
		return pipeline.Outcome{}, err
	} else if older || c.base == "" {
		c.base = pub.run.BaseSHA
	}
	outcome, err := pub.adopt(ctx, c, candidate.Title, candidate.Summary)
	if err == nil {
		p.Head = head
	}
	return outcome, err
}

// mergeUpstream leaves a change alone that merges cleanly into a base that has only moved forward.
// With forWorkflows, that base's workflows must also have stayed as they were.
func (pub *Publisher) mergeUpstream(ctx context.Context, tip string, forWorkflows bool) (pipeline.Outcome, error) {
	t, p, candidate := pub.target, pub.run.Publishing, pub.run.Candidate()
	if tip == pub.run.BaseSHA {
		return pipeline.Outcome{}, nil
	}
	if err := patches.ToStaging(ctx, pub.target, pub.run, candidate); err != nil {
		return pipeline.Outcome{}, err
	}
	forward, err := t.Contains(ctx, tip, pub.run.BaseSHA, p.BaseBranch)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	// A branch that another run began on a newer base would have that base's commits undone by this tree.
	if forward && p.Head != "" {
		shared, err := t.MergeBase(ctx, p.Head, tip, p.BaseBranch)
		if err == nil {
			forward, err = t.Contains(ctx, pub.run.BaseSHA, shared, p.BaseBranch)
		}
		if err != nil {
			return pipeline.Outcome{}, err
		}
	}
	c := joined{onto: fmt.Sprintf("%s at %.7s", p.BaseBranch, tip), base: tip}
	if c.tree, c.conflicts, err = t.Staging.Merge(ctx, pub.run.BaseSHA, candidate.Tree, tip); err != nil {
		return pipeline.Outcome{}, err
	}
	if forward && len(c.conflicts) == 0 {
		if stale, err := t.Staging.WorkflowsDiffer(ctx, tip, pub.run.BaseSHA); err != nil || !stale || !forWorkflows {
			return pipeline.Outcome{}, err
		}
		c.onto += ", whose workflows have changed"
	}
	return pub.adopt(ctx, c, candidate.Title, candidate.Summary)
}
