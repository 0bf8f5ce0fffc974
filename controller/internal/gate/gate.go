// Package gate judges a candidate by what can be measured, with no model: the
// repository's checks, the plan's scope, protected files, secrets and size.
package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
)

// The largest change that a run accepts.
const (
	maxFiles = 200
	maxBytes = 8 << 20
)

// Patch returns a candidate's patch, or the violations that forbid storing it.
func Patch(ctx context.Context, w *workspace.Workspace, redactor *redact.Redactor, tree string, changes []workspace.Change) ([]byte, []record.Violation, error) {
	tooLarge := func(format string, args ...any) []record.Violation {
		return []record.Violation{{Gate: record.GateSize, Message: fmt.Sprintf(format, args...)}}
	}
	if len(changes) > maxFiles {
		return nil, tooLarge("the change touches %d files, and the limit is %d", len(changes), maxFiles), nil
	}
	tooManyBytes := tooLarge("the change is larger than the limit of %d MiB", maxBytes>>20)
	patch, err := w.Patch(ctx, tree, maxBytes)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, tooManyBytes, nil
	}
	if err != nil {
		return nil, nil, err
	}
	var violations []record.Violation
	// A patch compresses binary files, so what they add is counted apart.
	added := 0
	for _, change := range changes {
		hunks, err := w.Hunks(ctx, change)
		added += addedBytes(hunks)
		if errors.Is(err, workspace.ErrTooLarge) || added > maxBytes {
			return nil, tooManyBytes, nil
		}
		if err != nil {
			return nil, nil, err
		}
		if kind, found := redactor.Find(change.Path); found && change.Added {
			violations = append(violations, secretAt("a file's name", kind))
		} else if line, kind, found := findSecret(redactor, hunks); found {
			violations = append(violations, secretAt(fmt.Sprintf("%s:%d", change.Path, line), kind))
		}
	}
	if len(violations) > 0 {
		return nil, violations, nil
	}
	return patch, nil, nil
}

func addedBytes(hunks []workspace.Hunk) (total int) {
	for _, hunk := range hunks {
		for _, line := range hunk.Added {
			total += len(line) + len("\n")
		}
	}
	return total
}

func secretAt(place, kind string) record.Violation {
	return record.Violation{Gate: record.GateSecret, Message: fmt.Sprintf("%s adds a secret (%s); read it from the environment, or have a test make one as it runs", place, kind)}
}

// findSecret reads a hunk whole, since a key spans lines, and then looks for the line to name.
func findSecret(redactor *redact.Redactor, hunks []workspace.Hunk) (line int, kind string, found bool) {
	for _, hunk := range hunks {
		kind, found := redactor.Find(strings.Join(hunk.Added, "\n"))
		if !found {
			continue
		}
		for i, text := range hunk.Added {
			if _, here := redactor.Find(text); here {
				return hunk.Line + i, kind, true
			}
		}
		return hunk.Line, kind, true
	}
	return 0, "", false
}

// conflicts finds the files, among those that had conflicts, in which the tree still has the marks.
func conflicts(ctx context.Context, s Subject) ([]record.Violation, error) {
	var violations []record.Violation
	for _, file := range s.Conflicts {
		content, err := s.Workspace.ReadFile(ctx, s.Tree, file, maxBytes)
		if err != nil && !errors.Is(err, workspace.ErrTooLarge) {
			return nil, err
		}
		if workspace.HasConflictMarks(content) {
			violations = append(violations, record.Violation{Path: file, Message: file + " still has conflict marks"})
		}
	}
	return violations, nil
}
