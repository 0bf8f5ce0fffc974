package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Listing is a tree's paths, each list sorted, and a way to read its files. It must be closed.
type Listing struct {
	Files, Links, Submodules []string

	root    string
	objects *objects
}

// List lists a tree or a commit, given by its full hash.
func (w *Workspace) List(ctx context.Context, hash string) (*Listing, error) {
	return w.git.list(ctx, hash)
}

// List lists a tree or a commit, given by its full hash.
func (c *Clone) List(ctx context.Context, hash string) (*Listing, error) {
	return c.git.list(ctx, hash)
}

// Paths lists all of a tree's paths, sorted.
func (w *Workspace) Paths(ctx context.Context, tree string) ([]string, error) {
	listing, err := w.List(ctx, tree)
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	return listing.Paths(), nil
}

// Paths joins the three lists.
func (l *Listing) Paths() []string {
	if l.Links == nil && l.Submodules == nil {
		return l.Files
	}
	return slices.Sorted(slices.Values(slices.Concat(l.Files, l.Links, l.Submodules)))
}

// Read returns a file as it is stored, or nil when there is none.
func (l *Listing) Read(path string, limit int) ([]byte, error) {
	if strings.ContainsAny(path, "\r\n") {
		return nil, fmt.Errorf("cannot read %q: its name has a line break", path)
	}
	l.objects.ask([]byte(l.root + ":" + path + "\n"))
	return l.objects.answer("blob", limit)
}

// Close ends the git process.
func (l *Listing) Close() { l.objects.close() }

// storedTree is a tree object, with those of its folders in their order.
type storedTree struct {
	name    string
	entries []byte
	folders []*storedTree
	// prefix is the length of the folder's path, with its slash.
	prefix int
	// files is how many lie directly in it, and length is that of all their paths.
	files, length int
}

// each gives the entries, which are stored as "MODE NAME\0HASH".
func (t *storedTree) each(hashSize int, visit func(mode, name, hash []byte)) {
	for rest := t.entries; len(rest) > 0; {
		space, end := bytes.IndexByte(rest, ' '), bytes.IndexByte(rest, 0)
		if space < 0 || end < space || end+1+hashSize > len(rest) {
			return
		}
		visit(rest[:space], rest[space+1:end], rest[end+1:][:hashSize])
		rest = rest[end+1+hashSize:]
	}
}

func isFolder(mode []byte) bool { return string(mode) == "40000" || string(mode) == "040000" }

// list reads the tree objects themselves, a level at a time. Having ls-tree print a line for each file takes twice as long.
func (g git) list(ctx context.Context, hash string) (*Listing, error) {
	objects, err := g.startObjects(ctx)
	if err != nil {
		return nil, err
	}
	l := &Listing{root: hash, objects: objects}
	root := &storedTree{name: hash + "^{tree}"}
	count, length := 0, 0
	for level := []*storedTree{root}; len(level) > 0; {
		if err := g.readLevel(ctx, objects, level, len(hash)/2); err != nil {
			l.Close()
			return nil, fmt.Errorf("list %.12s: %w", hash, err)
		}
		var next []*storedTree
		for _, tree := range level {
			next, count, length = append(next, tree.folders...), count+tree.files, length+tree.length
		}
		level = next
	}
	// All the paths share one allocation.
	var paths strings.Builder
	paths.Grow(length)
	l.Files = make([]string, 0, count)
	l.add(root, nil, &paths)
	return l, nil
}

// readLevel shares many trees among more git processes. One that buffers saves three writes for each tree, but cannot be asked twice.
func (g git) readLevel(ctx context.Context, from *objects, trees []*storedTree, hashSize int) error {
	const worthAProcess, maxProcesses = 500, 4
	if len(trees) < worthAProcess {
		return readTrees(from, from.ask, trees, hashSize)
	}
	processes := min(len(trees)/worthAProcess, maxProcesses, runtime.GOMAXPROCS(0))
	var all errgroup.Group
	for share := range slices.Chunk(trees, len(trees)/processes+1) {
		all.Go(func() error {
			from, err := g.startObjects(ctx, "--buffer")
			if err != nil {
				return err
			}
			defer from.close()
			return readTrees(from, from.askLast, share, hashSize)
		})
	}
	return all.Wait()
}

func readTrees(from *objects, ask func([]byte), trees []*storedTree, hashSize int) (err error) {
	var names []byte
	for _, tree := range trees {
		names = append(append(names, tree.name...), '\n')
	}
	ask(names)
	for _, tree := range trees {
		if tree.entries, err = from.answer("tree", math.MaxInt32); err != nil {
			return err
		} else if tree.entries == nil {
			return errors.New("one of its folders is not in the repository: fetch it again")
		}
		tree.each(hashSize, func(mode, name, hash []byte) {
			if isFolder(mode) {
				tree.folders = append(tree.folders, &storedTree{name: hex.EncodeToString(hash), prefix: tree.prefix + len(name) + 1})
			} else {
				tree.files, tree.length = tree.files+1, tree.length+tree.prefix+len(name)
			}
		})
	}
	return nil
}

func (l *Listing) add(tree *storedTree, prefix []byte, paths *strings.Builder) {
	folders := tree.folders
	tree.each(len(l.root)/2, func(mode, name, _ []byte) {
		if isFolder(mode) {
			l.add(folders[0], append(append(prefix, name...), '/'), paths)
			folders = folders[1:]
			return
		}
		start := paths.Len()
		paths.Write(prefix)
		paths.Write(name)
		switch path := paths.String()[start:]; string(mode) {
		case string(ModeSymlink):
			l.Links = append(l.Links, path)
		case string(ModeSubmodule):
			l.Submodules = append(l.Submodules, path)
		default:
			l.Files = append(l.Files, path)
		}
	})
}
