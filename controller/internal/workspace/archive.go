package workspace

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxBehind is how many commits a workspace packs for itself before a new archive is worth its cost.
	maxBehind = 1000
	// maxTried bounds the search for an archive that fits.
	maxTried      = 8
	maxKept       = 3
	partialPrefix = "partial-"
)

// archive is one commit's whole history as a pack, which never changes. It serves that commit's descendants too.
type archive struct {
	dir, tip string
	// withheld are the blobs that lay at a hidden path, up to the workspace's base.
	withheld map[string]bool
}

func (a archive) objects() string { return filepath.Join(a.dir, "objects") }

// archiveFor finds or makes an archive that holds nothing but ancestors of the base.
func (w *Workspace) archiveFor(ctx context.Context, archives string, hidden Hidden) (archive, error) {
	shallow, _ := os.ReadFile(filepath.Join(w.gitDir, "shallow")) // Most clones are whole.
	key := sha256.Sum256(fmt.Appendf(shallow, "%q", hidden))
	prefix := filepath.Join(archives, fmt.Sprintf("%x-", key[:8]))
	tips := []string{w.Base}
	for _, entry := range lastUsedFirst(archives) {
		if tip, fits := strings.CutPrefix(entry.Name(), filepath.Base(prefix)); fits && len(tips) < maxTried {
			tips = append(tips, tip)
		}
	}
	for _, tip := range tips {
		if a, fits := w.tryArchive(ctx, archive{dir: prefix + tip, tip: tip, withheld: map[string]bool{}}, hidden); fits {
			return a, os.Chtimes(a.dir, time.Time{}, time.Now())
		}
	}
	return w.makeArchive(ctx, archive{dir: prefix + w.Base, tip: w.Base, withheld: map[string]bool{}}, hidden)
}

func lastUsedFirst(archives string) []os.DirEntry {
	entries, _ := os.ReadDir(archives) // There may be none yet.
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return modified(b).Compare(modified(a)) })
	return entries
}

// PruneArchives keeps the few that were used last. No workspace may be using any.
func PruneArchives(archives string) (err error) {
	for i, entry := range lastUsedFirst(archives) {
		if i >= maxKept || strings.HasPrefix(entry.Name(), partialPrefix) {
			// After a kill halfway, what is left must not pass for an archive.
			doomed := filepath.Join(archives, partialPrefix+entry.Name())
			err = errors.Join(err, os.Rename(filepath.Join(archives, entry.Name()), doomed), Remove(doomed))
		}
	}
	return err
}

func modified(entry os.DirEntry) time.Time {
	if info, err := entry.Info(); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func (w *Workspace) tryArchive(ctx context.Context, a archive, hidden Hidden) (_ archive, fits bool) {
	listed, err := os.ReadFile(filepath.Join(a.dir, "withheld"))
	if err != nil {
		return a, false
	}
	if a.tip != w.Base {
		var ahead, behind int
		counts, _ := w.git.text(ctx, "rev-list", "--count", "--left-right", a.tip+"..."+w.Base) // The clone may have lost that commit.
		if _, err := fmt.Sscan(counts, &ahead, &behind); err != nil || ahead > 0 || behind > maxBehind || w.withholdSince(ctx, a.tip, w.Base, hidden, a.withheld) != nil {
			return a, false
		}
	}
	// A file that has since moved to a hidden path is in the archive under its old name.
	if len(a.withheld) > 0 {
		held, err := w.git.with("GIT_OBJECT_DIRECTORY="+a.objects()).feed(ctx, strings.Join(slices.Collect(maps.Keys(a.withheld)), "\n")+"\n", "cat-file", "--batch-check")
		if err != nil || strings.Contains(held, " blob ") {
			return a, false
		}
	}
	for blob := range strings.FieldsSeq(string(listed)) {
		a.withheld[blob] = true
	}
	return a, true
}

func (w *Workspace) makeArchive(ctx context.Context, a archive, hidden Hidden) (archive, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(a.dir), 0o700), w.withholdSince(ctx, "", a.tip, hidden, a.withheld)); err != nil {
		return a, err
	}
	partial, err := os.MkdirTemp(filepath.Dir(a.dir), partialPrefix)
	if err != nil {
		return a, err
	}
	defer os.RemoveAll(partial)
	if err := errors.Join(w.pack(ctx, filepath.Join(partial, "objects"), []string{a.tip}, a.withheld),
		os.WriteFile(filepath.Join(partial, "withheld"), []byte(strings.Join(slices.Collect(maps.Keys(a.withheld)), "\n")), 0o600)); err != nil {
		return a, err
	}
	if err := os.Rename(partial, a.dir); !errors.Is(err, os.ErrExist) { // Another run may have made the same.
		return a, err
	}
	return a, nil
}

// withholdSince adds the blobs that the commits after since, up to tip, put at a hidden path. With since empty, that is all commits.
func (w *Workspace) withholdSince(ctx context.Context, since, tip string, hidden Hidden, withheld map[string]bool) error {
	if hidden == nil {
		return nil
	}
	if since != "" {
		tip = since + ".." + tip
	}
	var header []string
	// An entry is ":MODE MODE BLOB BLOB STATUS" and then its path. A merge's has a mode and a blob more for each further parent.
	return w.git.each(ctx, "", 0, func(field string) {
		if header == nil {
			if header = strings.Fields(field); len(header) < 5 {
				header = nil
			}
			return
		}
		if blob := header[len(header)-2]; hidden.Matches(field) && strings.Trim(blob, "0") != "" && header[(len(header)-1)/2-1] != string(ModeSubmodule) {
			withheld[blob] = true
		}
		header = nil
	}, "log", "--format=", "--raw", "-z", "-c", "--root", "--no-abbrev", "--no-renames", tip, "--")
}

// pack copies what the revisions reach to an object folder, but for the withheld objects and those that a partial clone lacks.
func (w *Workspace) pack(ctx context.Context, objects string, revisions []string, withheld map[string]bool) error {
	var names bytes.Buffer
	err := w.git.each(ctx, strings.Join(revisions, "\n")+"\n", '\n', func(object string) {
		if !withheld[object] {
			names.WriteString(object + "\n")
		}
	}, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin")
	if err := errors.Join(err, os.MkdirAll(filepath.Join(objects, "pack"), 0o700)); err != nil || names.Len() == 0 {
		return err
	}
	// Deltas that the clone has are kept, and no time goes into finding more.
	return w.git.with("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(w.gitDir, "objects"))).
		stream(ctx, &names, nil, "pack-objects", "--quiet", "--window=0", "--compression=1", filepath.Join(objects, "pack", "pack"))
}

// each hands over a long output piece by piece.
func (g git) each(ctx context.Context, stdin string, separator byte, take func(string), args ...string) error {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(g.stream(ctx, strings.NewReader(stdin), writer, args...)) }()
	for pieces := bufio.NewReader(reader); ; {
		piece, err := pieces.ReadString(separator)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		take(piece[:len(piece)-1])
	}
}
