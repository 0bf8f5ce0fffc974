package controller

import (
	"context"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// gate judges the latest attempt before any of its code runs as a check. It
// judges the same attempt again after a new plan or an approval.
func (d *driver) gate(ctx context.Context) (result, error) {
	attempt := d.run.LastAttempt()
	// An attempt without a patch keeps the violations that forbade storing it.
	if attempt.Patch != "" {
		violations, err := d.violations(ctx, attempt)
		if err != nil {
			return result{}, err
		}
		attempt.Violations = violations
	}
	if len(attempt.Violations) == 0 {
		attempt.Status = record.AttemptPending
		return result{proceed, "within the plan"}, nil
	}
	attempt.Status = record.AttemptGateFailed
	next, needsPerson := remedy(d.run)
	if needsPerson {
		return result{}, gateHold(attempt.Violations)
	}
	attempt.Replanned = attempt.Replanned || next == replan
	return result{next, messagesOf(attempt.Violations)}, nil
}

// remedy gives a change that left the plan one new plan, and one that touched
// what is forbidden one repair. After that a person decides.
func remedy(run *record.Run) (next signal, needsPerson bool) {
	attempt, earlier := run.LastAttempt(), run.Attempts[:len(run.Attempts)-1]
	if forbidden := slices.DeleteFunc(slices.Clone(attempt.Violations), leavesPlan); len(forbidden) > 0 {
		repeated := slices.ContainsFunc(earlier, func(before record.Attempt) bool {
			return slices.ContainsFunc(before.Violations, func(old record.Violation) bool {
				return slices.ContainsFunc(forbidden, func(v record.Violation) bool { return v.Gate == old.Gate })
			})
		})
		// A repair would only undo what the plan asks for.
		planned := !slices.ContainsFunc(forbidden, func(v record.Violation) bool {
			return v.Gate != record.GateProtected || !slices.ContainsFunc(latest[role.Plan](run).Scope, func(name string) bool { return path.Clean(name) == v.Path })
		})
		return repair, repeated || planned
	}
	switch {
	case run.Planning != nil:
		// No model widens a plan that is a person's.
		return repair, slices.ContainsFunc(earlier, func(before record.Attempt) bool { return slices.ContainsFunc(before.Violations, leavesPlan) })
	case attempt.Replanned:
		return repair, false // The new plan refused it, and says how to undo it.
	case slices.ContainsFunc(earlier, func(before record.Attempt) bool { return before.Replanned }):
		return repair, true
	}
	return replan, false
}

func leavesPlan(v record.Violation) bool {
	return v.Gate == record.GateScope || v.Gate == record.GateDependencies
}

func gateHold(violations []record.Violation) error {
	held := record.Hold{Cause: record.CauseGate, Reason: "a gate stopped the change: " + messagesOf(violations)}
	for _, violation := range violations {
		held.Subjects = append(held.Subjects, violation.Subject)
	}
	if slices.Contains(held.Subjects, "") {
		held.Subjects = nil
	}
	return &hold{Hold: held}
}

// violations are about what the implementer did, not about the commits that the change was carried onto.
func (d *driver) violations(ctx context.Context, attempt *record.Attempt) ([]record.Violation, error) {
	origin, scope := d.place.BaseTree, latest[role.Plan](d.run).Scope
	var marks []record.Violation
	if err := d.restore(ctx, attempt); err != nil {
		return nil, err
	}
	if carried := lastCarried(d.run); carried != nil {
		err := d.restore(ctx, carried)
		if err == nil {
			marks, err = gate.Conflicts(ctx, d.place.Workspace, attempt.Tree, carried.Conflicts)
		}
		if err != nil {
			return nil, err
		}
		origin, scope = carried.Tree, slices.Concat(scope, carried.Files, carried.Conflicts)
	}
	changes, err := d.place.Changes(ctx, origin, attempt.Tree)
	if err != nil {
		return nil, err
	}
	protected, err := gate.Protected(ctx, d.place.Workspace, changes, d.controller.repositoryConfig())
	if err != nil {
		return nil, err
	}
	dependencies, err := d.dependencyViolations(ctx, attempt.Tree, changes)
	return d.unapproved(slices.Concat(marks, protected, gate.Scope(scope, changes), dependencies)), err
}

// dependencyViolations are those that are neither the base's nor what the change was carried with.
func (d *driver) dependencyViolations(ctx context.Context, tree string, changes []workspace.Change) ([]record.Violation, error) {
	if len(manifestChanges(changes)) == 0 {
		return nil, nil
	}
	after, err := d.place.survey(ctx, tree)
	if err != nil {
		return nil, err
	}
	planned := latest[role.Plan](d.run).Dependencies
	violations := d.unapproved(gate.Dependencies(planned, d.place.base.profile, after.profile))
	carried := lastCarried(d.run)
	if carried == nil || len(violations) == 0 {
		return violations, nil
	}
	if err := d.restore(ctx, carried); err != nil {
		return nil, err
	}
	origin, err := d.place.survey(ctx, carried.Tree)
	fresh := gate.Dependencies(planned, origin.profile, after.profile)
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return !slices.Contains(fresh, v) }), err
}

func (d *driver) unapproved(violations []record.Violation) []record.Violation {
	return slices.DeleteFunc(violations, func(v record.Violation) bool { return d.run.Approved(d.redactor.String(v.Subject)) })
}

// dependenciesApproved may be asked once the latest plan has passed the approve stage.
func (d *driver) dependenciesApproved() bool {
	return len(latest[role.Plan](d.run).Dependencies) > 0 ||
		slices.ContainsFunc(d.run.Approvals, func(a record.Approval) bool { return strings.HasPrefix(a.Subject, gate.DependencySubject) })
}

func messagesOf(violations []record.Violation) string {
	messages := make([]string, len(violations))
	for i, violation := range violations {
		messages[i] = violation.Message
	}
	return strings.Join(messages, "; ")
}
