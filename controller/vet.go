package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// keepAdmitted takes only the work from the build job, where a model's code ran. Where the
// change goes, under which policy and with whose approval stays as the admit job recorded it.
func keepAdmitted(built, admitted *record.Run) error {
	run := *admitted
	run.State, run.Reason, run.Next, run.Hold, run.UpdatedAt, run.Seconds = built.State, built.Reason, built.Next, built.Hold, built.UpdatedAt, built.Seconds
	run.Tree, run.Sandbox, run.Baseline, run.Risk, run.Verification = built.Tree, built.Sandbox, built.Baseline, built.Risk, built.Verification
	run.Attempts, run.Findings, run.Invocations, run.Usage, run.Warnings = built.Attempts, built.Findings, built.Invocations, built.Usage, built.Warnings
	// The build job has the account's list, and so chooses the models that the user did not name.
	if models, err := admitted.Settings.Models.Adopt(built.Settings.Models); err == nil {
		run.Settings.Models, run.ModelsFrom = models, built.ModelsFrom
	} else {
		return fmt.Errorf("the upload was refused: %w", err)
	}
	if admitted.Settings.Route == "auto" {
		run.Route, run.Implied = built.Route, built.Implied
	}
	if run.Polish, run.Stage = built.Polish, built.Stage; onGitHub(admitted) {
		*built = *admitted // There was nothing to build.
		return nil
	}
	if admitted.Polishing() && len(admitted.Attempts) > admitted.Polish.Green {
		// The build job may have dropped it.
		admitted = new(*admitted)
		admitted.Attempts = admitted.Attempts[:admitted.Polish.Green]
	}
	before, after := tallyOf(admitted), tallyOf(&run)
	switch {
	case run.Polish != nil && (run.Polish.Green < 1 || run.Polish.Green > len(run.Attempts)) || run.Stage == record.CI || run.Stage == record.Publish && run.Publishing == nil:
		return errors.New("the upload was refused: it is at a stage that the build job cannot reach")
	case len(run.Attempts) < len(admitted.Attempts) || after.Tokens < before.Tokens || after.NanoAIU < before.NanoAIU || run.Seconds < admitted.Seconds:
		return errors.New("the upload was refused: it has used less than the run had before")
	}
	for _, f := range run.Findings {
		// The pull request would show it as a person's word.
		known := cmp.Or(admitted.Finding(f.ID), &record.Finding{})
		if f.Status == record.FindingDismissed && f.FindingState != known.FindingState || f.LastByPerson() != nil && known.LastByPerson() == nil {
			return errors.New("the upload was refused: it has a finding that only a person could have written or dismissed")
		}
	}
	for i, attempt := range run.Attempts {
		known := record.Attempt{Parent: run.BaseSHA, Tree: attempt.Tree, Files: attempt.Files}
		if i < len(admitted.Attempts) {
			known = admitted.Attempts[i]
		}
		if attempt.Number != i+1 || !objectID.MatchString(attempt.Tree) || attempt.Parent != known.Parent || attempt.Tree != known.Tree ||
			attempt.Carried != known.Carried || !slices.Equal(attempt.Conflicts, known.Conflicts) || !slices.Equal(attempt.Files, known.Files) {
			return fmt.Errorf("the upload was refused: its attempt %d is not one that the build job could have made", i+1)
		}
	}
	if run.Tree != "" && (run.Candidate() == nil || run.Candidate().Parent != run.BaseSHA || latest[role.Plan](&run) == nil) {
		return errors.New("the upload was refused: its change has no attempt on the run's base, or no plan")
	}
	if c := run.Candidate(); c != nil && c.Proof != nil && (c.Proof.Tree != run.Tree || c.Proof.BaseSHA != run.BaseSHA) || run.Reviewed() && c.Proof == nil {
		return errors.New("the upload was refused: its proof is not about its change")
	}
	*built = run
	return nil
}

// vetCandidate judges the build job's change again, from its patch alone. Nothing is checked out, and nothing runs.
func (d *driver) vetCandidate(ctx context.Context) error {
	w, err := workspace.Open(ctx, d.site.clone, d.controller.workDir(d.run.ID), d.run.BaseSHA)
	if err != nil {
		return err
	}
	d.place = &workplace{Workspace: w}
	defer func() { d.place = nil }()
	if d.place.base, err = d.place.survey(ctx, w.BaseTree); err != nil {
		return err
	}
	// A later resume runs these, so they are not the upload's to choose.
	d.run.Commands = commandsInForce(d.run.Settings.Repository.Commands, d.place.base.profile.Commands)
	if d.shareBuiltSkill(ctx); !d.run.Reviewed() {
		return nil
	}
	candidate := d.run.Candidate()
	violations, err := d.violations(ctx, candidate)
	if err != nil {
		return startAgain{fmt.Errorf("the upload was refused: %w", err)}
	}
	changes, err := w.Changes(ctx, w.BaseTree, candidate.Tree)
	if err != nil {
		return err
	}
	_, forbidden, err := gate.Admit(ctx, w, d.redactor, candidate.Tree, changes)
	if candidate.Violations = slices.Concat(violations, forbidden); len(candidate.Violations) > 0 {
		candidate.Status, d.run.Stage = record.AttemptGateFailed, record.Gate
		return startAgain{errors.New("the upload was refused: " + messagesOf(candidate.Violations))}
	}
	return err
}
