package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot stores the tracked files as they are now, with the new files given, and returns the tree.
// Submodules stay as they are, and what git cannot store, such as a pipe, counts as deleted.
// It names each path because git add would enter a nested repository and run its filters.
func (w *Workspace) Snapshot(ctx context.Context, newFiles []string) (string, error) {
	dirty, err := w.git.fields(ctx, "diff-files", "-z", "--raw", "--ignore-submodules=all")
	if err != nil {
		return "", err
	}
	var deleted, written []string
	var touched []Change
	for pair := range slices.Chunk(dirty, 2) {
		change, status := parseChange(pair[0], pair[1])
		switch {
		case status == 'D' || !w.storable(change.Path):
			deleted = append(deleted, change.Path)
		case change.Mode != ModeSymlink && strings.HasPrefix(pair[0], ":"+string(change.Mode)):
			touched = append(touched, change)
		default:
			written = append(written, change.Path)
		}
	}
	edited, err := w.edited(ctx, touched)
	if err != nil {
		return "", err
	}
	written = slices.Concat(written, edited, slices.DeleteFunc(slices.Clone(newFiles), func(file string) bool { return !w.storable(file) }))
	if err := w.updateIndex(ctx, deleted, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	if err := w.updateIndex(ctx, written, "--add", "--replace", "--stdin"); err != nil {
		return "", err
	}
	if err := w.markForCheckout(ctx, written); err != nil {
		return "", err
	}
	return w.git.text(ctx, "write-tree")
}

func (w *Workspace) storable(file string) bool {
	info, err := os.Lstat(filepath.Join(w.Dir, file))
	return err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0)
}

// edited leaves out the files whose bytes are their Source's. Git would convert
// one that was committed with CRLF before .gitattributes called it text.
func (w *Workspace) edited(ctx context.Context, files []Change) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var quoted strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, file := range files {
		quoted.WriteString(`"` + escape.Replace(file.Path) + "\"\n")
	}
	blobs, err := w.git.feed(ctx, quoted.String(), "hash-object", "--no-filters", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	var paths []string
	for i, blob := range strings.Fields(blobs) {
		if blob != files[i].Source {
			paths = append(paths, files[i].Path)
		}
	}
	return paths, nil
}

// markForCheckout drops the index's timestamps of the files, so that the next checkout
// writes them. Attributes can make what git stored differ from the bytes on disk.
func (w *Workspace) markForCheckout(ctx context.Context, files []string) error {
	const onCommandLine = 200
	for some := range slices.Chunk(files, onCommandLine) {
		entries, err := w.git.fields(ctx, append([]string{"ls-files", "-z", "--stage", "--"}, some...)...)
		if err == nil {
			err = w.updateIndex(ctx, entries, "--index-info")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) updateIndex(ctx context.Context, lines []string, flags ...string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := w.git.feed(ctx, strings.Join(lines, "\x00")+"\x00", append([]string{"update-index", "-z"}, flags...)...)
	return err
}
