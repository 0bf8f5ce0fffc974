package actionsjob

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Each field of the record comes either from the build job, where a model's code ran, or from the admit job, which decides
// where the change goes, under which policy and with whose approval. takeWork refuses a field that is in neither list.
const (
	fromBuild = `State Stage Reason Next NextStep Hold UpdatedAt Seconds Tree Sandbox Baseline Risk Verification
		Attempts Findings Invocations Usage Warnings Polish ModelsFrom`
	// takeWork makes exceptions of Route, Implied and the models in Settings. The publish job works out Commands and Proof itself.
	fromAdmit = `Format ID Dir CreatedAt Task Repository MirrorOf Base BaseSHA Runtime Script ModelProfile OwnProvider Settings Caps Commands
		Route RouteFlag Implied Approvals Publishing PullRequest Proof Project Parent Planning Questions Ask Applied Replay`
)

func merge(built, admitted *record.Run) (record.Run, error) {
	run := *admitted
	for field, value := range reflect.ValueOf(&run).Elem().Fields() {
		if slices.Contains(strings.Fields(fromBuild), field.Name) {
			value.Set(reflect.ValueOf(built).Elem().FieldByIndex(field.Index))
		} else if !slices.Contains(strings.Fields(fromAdmit), field.Name) {
			return run, fmt.Errorf("no job is named as the source of the record's field %s", field.Name)
		}
	}
	return run, nil
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func refusedf(format string, args ...any) error {
	return fmt.Errorf("the upload was refused: "+format, args...)
}

// takeWork leaves in built what the publish job may believe of it.
func takeWork(built, admitted *record.Run) error {
	run, err := merge(built, admitted)
	if err != nil {
		return err
	}
	// The build job has the account's list, and so chooses the models that the user did not name.
	if run.Settings.Models, err = admitted.Settings.Models.Adopt(built.Settings.Models); err != nil {
		return refusedf("%w", err)
	}
	if admitted.Settings.Route == "auto" {
		if run.Route, run.Implied = built.Route, built.Implied; run.Route == pipeline.Measure || run.Route == pipeline.Standalone {
			return refusedf("it is on a route that no task takes")
		}
	}
	if pipeline.OnGitHub(admitted) {
		*built = *admitted // There was nothing to build.
		return nil
	}
	if admitted.Polishing() && len(admitted.Attempts) > admitted.Polish.Green {
		// The build job may have dropped it.
		admitted = new(*admitted)
		admitted.Attempts = admitted.Attempts[:admitted.Polish.Green]
	}
	before, after := budget.Tally(admitted), budget.Tally(&run)
	switch {
	case run.Polish != nil && (run.Polish.Green < 1 || run.Polish.Green > len(run.Attempts)) || run.Stage == record.CI || run.Stage == record.Publish && run.Publishing == nil:
		return refusedf("it is at a stage that the build job cannot reach")
	case len(run.Attempts) < len(admitted.Attempts) || after.Tokens < before.Tokens || after.NanoAIU < before.NanoAIU || run.Seconds < admitted.Seconds:
		return refusedf("it has used less than the run had before")
	}
	for _, f := range run.Findings {
		// The pull request would show it as a person's word.
		known := cmp.Or(admitted.Finding(f.ID), &record.Finding{})
		if f.Status == record.FindingDismissed && f.FindingState != known.FindingState || f.LastByPerson() != nil && known.LastByPerson() == nil {
			return refusedf("it has a finding that only a person could have written or dismissed")
		}
	}
	for i, attempt := range run.Attempts {
		known := record.Attempt{Parent: run.BaseSHA, Tree: attempt.Tree, Files: attempt.Files}
		if i < len(admitted.Attempts) {
			known = admitted.Attempts[i]
		}
		if attempt.Number != i+1 || !objectID.MatchString(attempt.Tree) || attempt.Parent != known.Parent || attempt.Tree != known.Tree ||
			attempt.Patch != "" && attempt.Patch != patches.File(&attempt) ||
			attempt.Carried != known.Carried || !slices.Equal(attempt.Conflicts, known.Conflicts) || !slices.Equal(attempt.Files, known.Files) {
			return refusedf("its attempt %d is not one that the build job could have made", i+1)
		}
	}
	if run.Tree != "" && (run.Candidate() == nil || run.Candidate().Parent != run.BaseSHA || role.Of(&run).Plan == nil) {
		return refusedf("its change has no attempt on the run's base, or no plan")
	}
	if c := run.Candidate(); c != nil && c.Proof != nil && (c.Proof.Tree != run.Tree || c.Proof.BaseSHA != run.BaseSHA) || run.Reviewed() && c.Proof == nil {
		return refusedf("its proof is not about its change")
	}
	*built = run
	return nil
}

// validateChange judges the build job's change again, from its patch alone. Nothing is checked out, and nothing runs.
func validateChange(ctx context.Context, s *engine.Session) error {
	if err := s.Checks.Workspaces.OpenToRead(ctx, s.Run.BaseSHA); err != nil {
		return err
	}
	defer s.Checks.Workspaces.Close()
	w := s.Checks.Workspaces.Current
	// A later resume runs these, so they are not the upload's to choose.
	s.Run.Commands = target.CommandsInForce(s.Run.Settings.Repository.Commands, w.Base.Profile.Commands)
	if s.Polisher.ShareBuiltSkill(ctx); !s.Run.Reviewed() {
		return nil
	}
	candidate := s.Run.Candidate()
	violations, err := s.Checks.Gates.Violations(ctx, candidate)
	if err != nil {
		return stop.Again(refusedf("%w", err))
	}
	changes, err := patches.OwnChanges(ctx, w.Workspace, s.Run, candidate)
	if err != nil {
		return err
	}
	_, forbidden, err := gate.Patch(ctx, w.Workspace, s.Log.Redactor, candidate.Tree, changes)
	if candidate.Violations = slices.Concat(violations, forbidden); len(candidate.Violations) > 0 {
		return s.Apply(pipeline.UploadRefused{Violations: candidate.Violations}).Stop
	}
	return err
}
