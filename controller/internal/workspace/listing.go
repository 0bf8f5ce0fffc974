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
	return w.git.list(ctx, hash, nil)
}

// List lists a tree or a commit, given by its full hash.
func (c *Clone) List(ctx context.Context, hash string) (*Listing, error) {
	return c.git.list(ctx, hash, c.listFromIndex)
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
	return l.objects.answer("blob", limit, nil)
}

// Close ends the git process.
func (l *Listing) Close() { l.objects.close() }

// storedTree is a tree object, with those of its folders in their order.
type storedTree struct {
	// prefix is its path, with a slash.
	name, prefix string
	// paths has each entry as its kind, its path and a NUL. They share one allocation.
	paths   string
	count   int
	folders []*storedTree
}

// The kinds of entry.
const (
	fileEntry byte = iota + 1
	linkEntry
	submoduleEntry
	folderEntry
)

// take reads entries that are stored as "MODE NAME\0HASH". It returns the scratch space, for the next tree.
func (t *storedTree) take(entries []byte, hashSize int, scratch []byte) []byte {
	for ; ; t.count++ {
		space, end := bytes.IndexByte(entries, ' '), bytes.IndexByte(entries, 0)
		if space < 0 || end < space || end+1+hashSize > len(entries) {
			t.paths = string(scratch)
			return scratch[:0]
		}
		kind := fileEntry
		switch Mode(entries[:space]) {
		case ModeSymlink:
			kind = linkEntry
		case ModeSubmodule:
			kind = submoduleEntry
		case "40000", "040000":
			kind = folderEntry
			t.folders = append(t.folders, &storedTree{name: hex.EncodeToString(entries[end+1:][:hashSize]), prefix: t.prefix + string(entries[space+1:end]) + "/"})
		}
		scratch = append(append(append(scratch, kind), t.prefix...), entries[space+1:end+1]...)
		entries = entries[end+1+hashSize:]
	}
}

// list reads the tree objects themselves, a level at a time. Having ls-tree print a line for each file takes twice as long.
// shortCut may be nil.
func (g git) list(ctx context.Context, hash string, shortCut func(*Listing) bool) (*Listing, error) {
	objects, err := g.startObjects(ctx)
	if err != nil {
		return nil, err
	}
	l := &Listing{root: hash, objects: objects}
	if shortCut != nil && shortCut(l) {
		return l, nil
	}
	root := &storedTree{name: hash + "^{tree}"}
	count := 0
	for level := []*storedTree{root}; len(level) > 0; {
		if err := g.readLevel(ctx, objects, level, len(hash)/2); err != nil {
			l.Close()
			return nil, fmt.Errorf("list %.12s: %w", hash, err)
		}
		var next []*storedTree
		for _, tree := range level {
			next, count = append(next, tree.folders...), count+tree.count
		}
		level = next
	}
	l.Files = make([]string, 0, count)
	l.add(root)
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
	var entries, scratch []byte
	for _, tree := range trees {
		if entries, err = from.answer("tree", math.MaxInt32, entries); err != nil {
			return err
		} else if entries == nil {
			return errors.New("one of its folders is not in the repository: fetch it again")
		}
		scratch = tree.take(entries, hashSize, scratch)
	}
	return nil
}

func (l *Listing) add(tree *storedTree) {
	for rest, folders := tree.paths, tree.folders; rest != ""; {
		end := strings.IndexByte(rest, 0)
		switch path := rest[1:end]; rest[0] {
		case fileEntry:
			l.Files = append(l.Files, path)
		case linkEntry:
			l.Links = append(l.Links, path)
		case submoduleEntry:
			l.Submodules = append(l.Submodules, path)
		case folderEntry:
			l.add(folders[0])
			folders = folders[1:]
		}
		rest = rest[end+1:]
	}
}
