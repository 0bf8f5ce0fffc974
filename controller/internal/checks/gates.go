package checks

import (
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Gates hold a change to its plan, and to what a person has approved.
type Gates struct {
	// Given is set for a change that the run did not make, which no gate stands before.
	Given *Given

	target     *target.Resolved
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
}

// Given says whether a change that verify measures alters what gets installed.
type Given struct{ InstallsMore bool }

// Violations are about what the implementer did, not about the commits that the change was carried onto.
func (g *Gates) Violations(ctx context.Context, attempt *record.Attempt) ([]record.Violation, error) {
	subject := gate.Subject{
		Workspace: g.workspaces.Current.Workspace, Tree: attempt.Tree, Scope: role.Of(g.run).Plan.Scope, ConfigFile: g.target.RepositoryConfig(),
	}
	origin, err := g.workspaces.Current.BaseTree, g.workspaces.Restore(ctx, attempt)
	if merged := pipeline.LastMerged(g.run); merged != nil && err == nil {
		origin, subject.Conflicts, subject.Scope = merged.Tree, merged.Conflicts, slices.Concat(subject.Scope, merged.Files, merged.Conflicts)
		err = g.workspaces.Restore(ctx, merged)
	}
	if err == nil {
		subject.Changes, err = g.workspaces.Current.Changes(ctx, origin, attempt.Tree)
	}
	if err == nil {
		subject.Dependencies, err = g.dependencyViolations(ctx, attempt.Tree, subject.Changes)
	}
	if err != nil {
		return nil, err
	}
	violations, err := gate.Judge(ctx, subject)
	return g.unapproved(violations), err
}

// dependencyViolations are those that are neither the base's nor what the change was carried with.
func (g *Gates) dependencyViolations(ctx context.Context, tree string, changes []workspace.Change) ([]record.Violation, error) {
	if g.Given != nil || len(manifestChanges(changes)) == 0 {
		return nil, nil
	}
	after, err := g.workspaces.Current.Survey(ctx, tree)
	if err != nil {
		return nil, err
	}
	planned := role.Of(g.run).Plan.Dependencies
	violations := g.unapproved(gate.Dependencies(planned, g.workspaces.Current.Base.Profile, after.Profile))
	merged := pipeline.LastMerged(g.run)
	if merged == nil || len(violations) == 0 {
		return violations, nil
	}
	if err := g.workspaces.Restore(ctx, merged); err != nil {
		return nil, err
	}
	origin, err := g.workspaces.Current.Survey(ctx, merged.Tree)
	fresh := gate.Dependencies(planned, origin.Profile, after.Profile)
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return !slices.Contains(fresh, v) }), err
}

func (g *Gates) unapproved(violations []record.Violation) []record.Violation {
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return g.run.Approved(g.log.Redactor.String(v.Subject)) })
}

// dependenciesApproved may be asked once the latest plan has passed the approve stage.
func (g *Gates) dependenciesApproved() bool {
	if g.Given != nil {
		return g.Given.InstallsMore
	} else if g.run.Replay != nil {
		return false // It only ever installs what its base has.
	}
	return len(role.Of(g.run).Plan.Dependencies) > 0 ||
		slices.ContainsFunc(g.run.Approvals, func(a record.Approval) bool { return strings.HasPrefix(a.Subject, gate.DependencySubject) })
}
