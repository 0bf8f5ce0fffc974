package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// maxCarries ends a chase after a branch that moves faster than the checks run.
const maxCarries = 10

// carriage is the change, joined with commits that others made.
type carriage struct {
	// onto names those commits, and base is the commit that the change is measured from afterwards.
	onto, base string
	tree       string
	conflicts  []string
}

// carry makes the joined tree the run's candidate, to be checked and reviewed like any other. It costs no attempt.
func (d *driver) carry(ctx context.Context, c carriage, title, summary string) (result, error) {
	carries := slices.DeleteFunc(slices.Clone(d.run.Attempts), func(attempt record.Attempt) bool { return attempt.Carried == "" || attempt.Tasks != nil })
	if len(carries) >= maxCarries {
		return result{}, pullHold("the branches have moved %d times while the change was checked", maxCarries)
	}
	d.closeWorkplace()
	w, err := workspace.Open(ctx, d.site.clone, d.controller.workDir(d.run.ID), c.base)
	if err != nil {
		return result{}, err
	}
	if c.tree == w.BaseTree {
		return result{}, pullHold("%s already holds the change", d.run.Publishing.BaseBranch)
	}
	attempt := record.Attempt{
		Number: len(d.run.Attempts) + 1, Status: record.AttemptPending, Title: title, Summary: summary,
		Carried: c.onto, Conflicts: c.conflicts, Parent: c.base, Tree: c.tree,
	}
	if err := d.admit(ctx, w, &attempt); err != nil {
		return result{}, err
	}
	if attempt.Patch == "" {
		return result{}, pullHold("the change cannot be carried onto %s: %s", c.onto, messagesOf(attempt.Violations))
	}
	d.run.Attempts = append(d.run.Attempts, attempt)
	d.run.BaseSHA, d.site.baseSHA, d.run.Baseline = c.base, c.base, nil
	summary = "carried onto " + c.onto
	if len(c.conflicts) > 0 {
		summary += ", with conflicts in " + strings.Join(c.conflicts, ", ")
	}
	return result{carried, summary}, nil
}

func pullHold(format string, args ...any) error {
	return &hold{Hold: record.Hold{Cause: record.CausePullRequest, Reason: fmt.Sprintf(format, args...)}}
}

// carryOntoHead keeps the commits that people added to the branch.
func (d *driver) carryOntoHead(ctx context.Context, head, tip string) (result, error) {
	s, p, candidate := &d.site, d.run.Publishing, d.run.Candidate()
	c := carriage{onto: fmt.Sprintf("%s at %.7s", p.Branch, head)}
	var err error
	if c.tree, c.conflicts, err = s.relay.Merge(ctx, p.Head, candidate.Tree, head); err != nil {
		return result{}, err
	}
	// They may have brought the base in.
	if c.base, err = s.mergeBase(ctx, head, tip, p.BaseBranch); err != nil {
		return result{}, err
	}
	if older, err := s.contains(ctx, d.run.BaseSHA, c.base, p.BaseBranch); err != nil {
		return result{}, err
	} else if older || c.base == "" {
		c.base = d.run.BaseSHA
	}
	outcome, err := d.carry(ctx, c, candidate.Title, candidate.Summary)
	if err == nil {
		p.Head = head
	}
	return outcome, err
}

// carryOntoBase leaves a change alone that merges cleanly into a base that has only moved forward.
// With forWorkflows, that base's workflows must also have stayed as they were.
func (d *driver) carryOntoBase(ctx context.Context, tip string, forWorkflows bool) (result, error) {
	s, p, candidate := &d.site, d.run.Publishing, d.run.Candidate()
	if tip == d.run.BaseSHA {
		return result{}, nil
	}
	if err := d.site.restoreInRelay(ctx, d.run, candidate); err != nil {
		return result{}, err
	}
	forward, err := s.contains(ctx, tip, d.run.BaseSHA, p.BaseBranch)
	if err != nil {
		return result{}, err
	}
	// A branch that another run began on a newer base would have that base's commits undone by this tree.
	if forward && p.Head != "" {
		shared, err := s.mergeBase(ctx, p.Head, tip, p.BaseBranch)
		if err == nil {
			forward, err = s.contains(ctx, d.run.BaseSHA, shared, p.BaseBranch)
		}
		if err != nil {
			return result{}, err
		}
	}
	c := carriage{onto: fmt.Sprintf("%s at %.7s", p.BaseBranch, tip), base: tip}
	if c.tree, c.conflicts, err = s.relay.Merge(ctx, d.run.BaseSHA, candidate.Tree, tip); err != nil {
		return result{}, err
	}
	if forward && len(c.conflicts) == 0 {
		if stale, err := s.relay.WorkflowsDiffer(ctx, tip, d.run.BaseSHA); err != nil || !stale || !forWorkflows {
			return result{}, err
		}
		c.onto += ", whose workflows have changed"
	}
	return d.carry(ctx, c, candidate.Title, candidate.Summary)
}

// lastCarried is nil while the change has stayed where it began.
func lastCarried(run *record.Run) *record.Attempt {
	for i, attempt := range slices.Backward(run.Attempts) {
		if attempt.Carried != "" {
			return &run.Attempts[i]
		}
	}
	return nil
}
