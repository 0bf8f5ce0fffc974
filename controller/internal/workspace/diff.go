package workspace

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
)

// Change is a path that differs between two trees. A rename is two: a deletion, and an addition with a Source.
type Change struct {
	Path string
	// Mode is ModeAbsent for a deletion.
	Mode Mode
	Blob string
	// Source is the blob that this one was made from, or empty for a wholly new file.
	Source string
	Added  bool
	// From is the path that a renamed file had.
	From string
}

// Changes lists what differs between two trees.
func (w *Workspace) Changes(ctx context.Context, from, to string) ([]Change, error) {
	raw, err := w.fact(ctx, "diff-tree", "-r", "-z", "--raw", "--find-renames", from, to)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for fields := strings.Split(raw, "\x00"); len(fields) >= 2; {
		change, status := parseChange(fields[0], fields[1])
		fields = fields[2:]
		switch status {
		case 'A':
			change.Source, change.Added = "", true
		case 'R':
			changes = append(changes, Change{Path: change.Path, Mode: ModeAbsent, Source: change.Source, Blob: strings.Repeat("0", len(change.Blob))})
			change.From, change.Path, change.Added, fields = change.Path, fields[0], true, fields[1:]
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// parseChange reads an entry of git's raw diff format.
func parseChange(header, path string) (change Change, status byte) {
	parts := strings.Fields(header) // :old-mode new-mode old-blob new-blob status
	return Change{Path: path, Mode: Mode(parts[1]), Source: parts[2], Blob: parts[3]}, parts[4][0]
}

// Patch returns what git apply needs to turn the base into tree, or ErrTooLarge.
func (w *Workspace) Patch(ctx context.Context, tree string, limit int) ([]byte, error) {
	return w.git.limited(ctx, "", limit, "diff-tree", "-r", "--find-renames", "--binary", w.Base, tree)
}

// wholeFiles makes one hunk of all of a file.
const wholeFiles = "--unified=100000000"

// Diff returns the difference between two trees with all of each changed file, or ErrTooLarge. Binary files are only named.
func (w *Workspace) Diff(ctx context.Context, from, to string, paths ...string) (string, error) {
	diff, err := w.git.limited(ctx, "", maxHunkBytes, append([]string{"diff-tree", "-r", "--find-renames", "--full-index", wholeFiles, from, to, "--"}, paths...)...)
	return strings.TrimSuffix(string(diff), "\n"), err
}

// DiffBlobs is Diff for two blobs, which it takes for text.
func (w *Workspace) DiffBlobs(ctx context.Context, from, to string) (string, error) {
	return w.git.text(ctx, "diff", "--text", wholeFiles, "--no-ext-diff", "--no-textconv", from, to, "--")
}

// Hunk is a run of added lines, or the place of a removal when it has none.
type Hunk struct {
	// Line is the number of the first added line, or of the line before a removal.
	Line  int
	Added []string
	// Removed counts the lines that it replaces.
	Removed int
}

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// maxHunkBytes bounds the memory for a file that is small in a patch only because it packs well.
const maxHunkBytes = 32 << 20

// Hunks returns what a change did to its file, reading even a binary one as text, or ErrTooLarge.
func (w *Workspace) Hunks(ctx context.Context, change Change) ([]Hunk, error) {
	if change.Mode == ModeAbsent || change.Mode == ModeSubmodule {
		return nil, nil
	}
	if change.Source == "" {
		content, err := w.git.limited(ctx, "", maxHunkBytes, "cat-file", "blob", change.Blob)
		return []Hunk{{Line: 1, Added: strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")}}, err
	}
	diff, err := w.git.limited(ctx, "", maxHunkBytes, "diff", "--text", "--unified=0", "--no-ext-diff", "--no-textconv", change.Source, change.Blob, "--")
	var hunks []Hunk
	for line := range strings.SplitSeq(string(diff), "\n") {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			start, atoiErr := strconv.Atoi(header[1])
			err = cmp.Or(err, atoiErr)
			hunks = append(hunks, Hunk{Line: start})
		} else if added, ok := strings.CutPrefix(line, "+"); ok && len(hunks) > 0 {
			last := &hunks[len(hunks)-1]
			last.Added = append(last.Added, added)
		} else if strings.HasPrefix(line, "-") && len(hunks) > 0 {
			hunks[len(hunks)-1].Removed++
		}
	}
	return hunks, err
}

// PathsOf lists the files that the changes leave or remove.
func PathsOf(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}
