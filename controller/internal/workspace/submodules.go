package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// FillSubmodules checks each of a tree's submodules out at its recorded commit, from the user's clone, with no network.
// It returns those whose commit the clone does not have.
func (w *Workspace) FillSubmodules(ctx context.Context, clone *Clone, tree string) (missing []string, _ error) {
	return w.fillSubmodules(ctx, w.git, clone, tree, "")
}

func (w *Workspace) fillSubmodules(ctx context.Context, g git, clone *Clone, tree, above string) (missing []string, _ error) {
	entries, err := g.fields(ctx, "ls-tree", "-r", "-z", "-d", tree)
	for _, entry := range entries {
		header, name, _ := strings.Cut(entry, "\t") // MODE TYPE HASH\tPATH
		if !strings.HasPrefix(header, string(ModeSubmodule)) {
			continue
		}
		name = path.Join(above, name)
		commit, dir := header[strings.LastIndexByte(header, ' ')+1:], filepath.Join(w.Dir, name)
		objects, absent := clone.git.text(ctx, "-C", name, "rev-parse", "--path-format=absolute", "--git-path", "objects")
		if absent != nil {
			objects = filepath.Join(clone.GitDir, "modules", name, "objects")
		}
		// The workspace's own git does the work, so nothing of the submodule's settings runs.
		inner := w.git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || inner.run(ctx, "cat-file", "-e", commit+"^{tree}") != nil {
			missing = append(missing, name)
			continue
		}
		if err := os.RemoveAll(w.scratchIndex()); err != nil {
			return nil, err
		}
		if err := inner.with("GIT_INDEX_FILE="+w.scratchIndex()).run(ctx, "--work-tree="+dir, "read-tree", "--reset", "-u", commit); err != nil {
			return nil, err
		}
		nested, err := w.fillSubmodules(ctx, inner, clone, commit, name)
		if missing = append(missing, nested...); err != nil {
			return nil, err
		}
	}
	return missing, err
}
