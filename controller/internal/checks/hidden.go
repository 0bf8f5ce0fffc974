package checks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
)

// Hidden are the paths that no model may read: the run's own, and any that were added since it began.
func (s *Site) Hidden() workspace.Hidden {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.run.Settings.Repository.HiddenPaths, s.target.Settings.Repository.HiddenPaths))))
}

// Hides reports whether a file of the workspace is hidden, or is a link that leads to one.
func (s *Site) Hides(file string) bool {
	hidden := s.Hidden()
	if hidden == nil {
		return false
	}
	top, _ := filepath.EvalSymlinks(s.Workspace.Dir)
	resolved, _ := filepath.EvalSymlinks(filepath.Join(top, file)) // One that leads nowhere cannot be read.
	return hidden.Matches(file) || hidden.Matches(strings.TrimPrefix(resolved, top+"/"))
}

// HiddenChanges lists the hidden files that differ between two trees. No model can edit one, but a person's commit can.
func (s *Site) HiddenChanges(ctx context.Context, from, to string) ([]string, error) {
	hidden := s.Hidden()
	if hidden == nil {
		return nil, nil
	}
	changes, err := s.Workspace.Changes(ctx, from, to)
	return slices.DeleteFunc(workspace.PathsOf(changes), func(file string) bool { return !hidden.Matches(file) }), err
}
