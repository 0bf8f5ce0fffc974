package checks

import (
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Violations are about what the implementer did, not about the commits that the change was carried onto.
func (c *Checker) Violations(ctx context.Context, attempt *record.Attempt) ([]record.Violation, error) {
	subject := gate.Subject{
		Workspace: c.Workspace.Workspace, Tree: attempt.Tree, Scope: role.Of(c.run).Plan.Scope, ConfigFile: c.target.RepositoryConfig(),
	}
	origin, err := c.Workspace.BaseTree, c.Restore(ctx, attempt)
	if merged := pipeline.LastMerged(c.run); merged != nil && err == nil {
		origin, subject.Conflicts, subject.Scope = merged.Tree, merged.Conflicts, slices.Concat(subject.Scope, merged.Files, merged.Conflicts)
		err = c.Restore(ctx, merged)
	}
	if err == nil {
		subject.Changes, err = c.Workspace.Changes(ctx, origin, attempt.Tree)
	}
	if err == nil {
		subject.Dependencies, err = c.dependencyViolations(ctx, attempt.Tree, subject.Changes)
	}
	if err != nil {
		return nil, err
	}
	violations, err := gate.Judge(ctx, subject)
	return c.unapproved(violations), err
}

// dependencyViolations are those that are neither the base's nor what the change was carried with.
func (c *Checker) dependencyViolations(ctx context.Context, tree string, changes []workspace.Change) ([]record.Violation, error) {
	if c.Given != nil || len(manifestChanges(changes)) == 0 {
		return nil, nil
	}
	after, err := c.Workspace.Survey(ctx, tree)
	if err != nil {
		return nil, err
	}
	planned := role.Of(c.run).Plan.Dependencies
	violations := c.unapproved(gate.Dependencies(planned, c.Workspace.Base.Profile, after.Profile))
	merged := pipeline.LastMerged(c.run)
	if merged == nil || len(violations) == 0 {
		return violations, nil
	}
	if err := c.Restore(ctx, merged); err != nil {
		return nil, err
	}
	origin, err := c.Workspace.Survey(ctx, merged.Tree)
	fresh := gate.Dependencies(planned, origin.Profile, after.Profile)
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return !slices.Contains(fresh, v) }), err
}

func (c *Checker) unapproved(violations []record.Violation) []record.Violation {
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return c.run.Approved(c.log.Redactor.String(v.Subject)) })
}

// dependenciesApproved may be asked once the latest plan has passed the approve stage.
func (c *Checker) dependenciesApproved() bool {
	if c.Given != nil {
		return c.Given.InstallsMore
	} else if c.run.Replay != nil {
		return false // It only ever installs what its base has.
	}
	return len(role.Of(c.run).Plan.Dependencies) > 0 ||
		slices.ContainsFunc(c.run.Approvals, func(a record.Approval) bool { return strings.HasPrefix(a.Subject, gate.DependencySubject) })
}
