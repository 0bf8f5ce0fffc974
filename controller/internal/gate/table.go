package gate

import (
	"context"
	"fmt"
	"slices"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Subject is a change as the gates see it.
type Subject struct {
	Workspace *workspace.Workspace
	Tree      string
	// Changes are the implementer's own, and Conflicts the files in which they met others' commits.
	Changes   []workspace.Change
	Conflicts []string
	// Scope is the plan's, and ConfigFile the repository's.
	Scope      []string
	ConfigFile string
	// Dependencies are found beforehand, as install has to know of them too.
	Dependencies []record.Violation
}

// Gate is a row of the table.
type Gate struct {
	// Name is stored with each violation. It needs a constant only if other code refers to it.
	Name record.GateName
	// Rule is what a dry run says of it, if anything.
	Rule string
	// judge is nil for one that Patch applies, as a change that fails it is never stored.
	judge func(context.Context, Subject) ([]record.Violation, error)
}

// All is the table of gates.
func All() []Gate {
	return []Gate{
		{record.GateConflict, "", conflicts},
		{record.GateScope, "only the files that the plan names", outsideScope},
		{record.GateDependencies, "only those that the plan names", func(_ context.Context, s Subject) ([]record.Violation, error) { return s.Dependencies, nil }},
		{record.GateProtected, "workflows, keys and secret files wait for you", protectedChanges},
		{record.GateSecret, "none may be added", nil},
		{record.GateSize, fmt.Sprintf("%d files and %d MiB at most", maxFiles, maxBytes>>20), nil},
	}
}

// Judge lists what is forbidden before what only leaves the plan.
func Judge(ctx context.Context, subject Subject) (violations []record.Violation, _ error) {
	var unplanned []record.Violation
	for _, gate := range All() {
		if gate.judge == nil {
			continue
		}
		found, err := gate.judge(ctx, subject)
		if err != nil {
			return nil, err
		}
		for i := range found {
			found[i].Gate = gate.Name
		}
		if slices.ContainsFunc(found, LeavesPlan) {
			unplanned = append(unplanned, found...)
		} else {
			violations = append(violations, found...)
		}
	}
	return append(violations, unplanned...), nil
}

// LeavesPlan tells a violation that another plan could allow.
func LeavesPlan(v record.Violation) bool {
	return v.Gate == record.GateScope || v.Gate == record.GateDependencies
}
