//go:build unix

package workspace_test

import (
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

func TestEditChangesOnlyAPlainFilesContent(t *testing.T) {
	t.Parallel()
	dir := wt.Repository(t, wt.Files{"a b/é,c": "plain", "run": wt.Executable + "script", "link": wt.Link + "run"})
	clone := wt.Must(workspace.OpenClone(t.Context(), dir, wt.Environ()))
	staging := wt.Must(workspace.OpenStaging(t.Context(), clone, t.TempDir(), wt.Environ()))
	tree := wt.Git(t, dir, "rev-parse", "HEAD")
	for _, path := range []string{"a b/é,c", "run", "link", "absent"} {
		tree = wt.Must(staging.Edit(t.Context(), tree, path, strings.ToUpper))
	}
	wt.Commit(t, dir, wt.Files{"a b/é,c": "PLAIN", "run": wt.Executable + "SCRIPT"})
	same(t, wt.Git(t, dir, "rev-parse", "HEAD^{tree}"), tree)
}
