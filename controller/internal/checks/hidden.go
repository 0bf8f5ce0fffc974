package checks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
)

// Hidden are the paths that no model may read: the run's own, and any that were added since it began.
func (ws *Workspaces) Hidden() workspace.Hidden {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(ws.run.Settings.Repository.HiddenPaths, ws.target.Settings.Repository.HiddenPaths))))
}

// Hides reports whether a file of the workspace is hidden, or is a link that leads to one.
func (ws *Workspaces) Hides(file string) bool {
	hidden := ws.Hidden()
	if hidden == nil {
		return false
	}
	top, _ := filepath.EvalSymlinks(ws.Current.Dir)
	resolved, _ := filepath.EvalSymlinks(filepath.Join(top, file)) // One that leads nowhere cannot be read.
	return hidden.Matches(file) || hidden.Matches(strings.TrimPrefix(resolved, top+"/"))
}

// HiddenChanges lists the hidden files that differ between two trees. No model can edit one, but a person's commit can.
func (ws *Workspaces) HiddenChanges(ctx context.Context, from, to string) ([]string, error) {
	hidden := ws.Hidden()
	if hidden == nil {
		return nil, nil
	}
	changes, err := ws.Current.Changes(ctx, from, to)
	return slices.DeleteFunc(workspace.PathsOf(changes), func(file string) bool { return !hidden.Matches(file) }), err
}
