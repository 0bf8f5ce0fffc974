package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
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
	entries []byte
	folders []*storedTree
	// prefix is the length of the folder's path, with its slash.
	prefix int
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
	root, hashSize := &storedTree{}, len(hash)/2
	count, length := 0, 0
	for level, names := []*storedTree{root}, []byte(hash+"^{tree}\n"); len(level) > 0; {
		objects.ask(names)
		current := level
		level, names = nil, nil
		for _, tree := range current {
			if tree.entries, err = objects.answer("tree", math.MaxInt32); err == nil && tree.entries == nil {
				err = fmt.Errorf("a folder of %.12s is not in the repository: fetch it again", hash)
			}
			if err != nil {
				l.Close()
				return nil, err
			}
			tree.each(hashSize, func(mode, name, hash []byte) {
				if !isFolder(mode) {
					count, length = count+1, length+tree.prefix+len(name)
					return
				}
				folder := &storedTree{prefix: tree.prefix + len(name) + 1}
				tree.folders, level, names = append(tree.folders, folder), append(level, folder), append(hex.AppendEncode(names, hash), '\n')
			})
		}
	}
	// All the paths share one allocation.
	var paths strings.Builder
	paths.Grow(length)
	l.Files = make([]string, 0, count)
	l.add(root, nil, &paths)
	return l, nil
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
