package workspace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// listFromIndex takes a commit's paths from the user's index, which is several times quicker than inflating its trees.
// It reports false unless the index is known to hold exactly that commit.
func (c *Clone) listFromIndex(l *Listing) bool {
	file, err := os.Open(filepath.Join(c.GitDir, "index"))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	found, tree := readIndex(bufio.NewReaderSize(file, 256<<10), int(info.Size()), len(l.root)/2)
	if tree == "" {
		return false
	}
	l.objects.ask([]byte(l.root + "\n"))
	if commit, _ := l.objects.answer("commit", 1<<20, nil); !bytes.HasPrefix(commit, []byte("tree "+tree+"\n")) { // A fault shows again when the trees are read.
		return false
	}
	l.Files, l.Links, l.Submodules = found.Files, found.Links, found.Submodules
	return true
}

// readIndex follows gitformat-index(5). tree is the one that git has noted for all the entries. It is empty if there is none,
// as when a change is staged, and for an index that is cut short, compressed, split or sparse. The checksum is not verified, as git does not either.
func readIndex(in *bufio.Reader, size, hashSize int) (l Listing, tree string) {
	const (
		statSize, modeAt   = 40, 24
		extended, nameBits = 0x4000, 0xfff
	)
	header, whole := next(in, 12)
	if !whole || string(header[:7]) != "DIRC\x00\x00\x00" || header[7] != 2 && header[7] != 3 {
		return l, ""
	}
	count, fixed := int(binary.BigEndian.Uint32(header[8:])), statSize+hashSize+2
	if count > size/fixed {
		return l, ""
	}
	// All the paths share one allocation.
	var paths strings.Builder
	paths.Grow(size - count*fixed)
	l.Files = make([]string, 0, count)
	for range count {
		entry, err := in.Peek(fixed)
		if err != nil {
			return l, ""
		}
		flags, nameAt := int(binary.BigEndian.Uint16(entry[fixed-2:])), fixed
		if flags&extended != 0 {
			nameAt += 2
		}
		length, start := flags&nameBits, paths.Len()
		if entry, whole = next(in, (nameAt+length+8)&^7); !whole || length == nameBits {
			return l, ""
		}
		paths.Write(entry[nameAt:][:length])
		switch path := paths.String()[start:]; binary.BigEndian.Uint32(entry[modeAt:]) {
		case 0o120000:
			l.Links = append(l.Links, path)
		case 0o160000:
			l.Submodules = append(l.Submodules, path)
		default:
			l.Files = append(l.Files, path)
		}
	}
	extensions, err := io.ReadAll(in)
	if err != nil {
		return l, ""
	}
	return l, notedTree(extensions, count, hashSize)
}

// next gives bytes that last until the following read.
func next(in *bufio.Reader, count int) (_ []byte, whole bool) {
	taken, err := in.Peek(count)
	_, _ = in.Discard(len(taken)) // They are in the buffer.
	return taken, err == nil
}

// notedTree is the root of the cache tree, if that covers all the entries. The file's checksum follows the extensions.
func notedTree(extensions []byte, entries, hashSize int) (tree string) {
	for len(extensions) > hashSize {
		name, size := string(extensions[:4]), int(binary.BigEndian.Uint32(extensions[4:]))
		// An extension whose name is not in capitals changes what the entries mean.
		if size > len(extensions)-8 || name[0] < 'A' || name[0] > 'Z' {
			return ""
		}
		counts, hash, _ := bytes.Cut(extensions[8:][:size], []byte("\n"))
		if name == "TREE" && bytes.HasPrefix(counts, fmt.Appendf(nil, "\x00%d ", entries)) && len(hash) >= hashSize {
			tree = hex.EncodeToString(hash[:hashSize])
		}
		extensions = extensions[8+size:]
	}
	return tree
}
