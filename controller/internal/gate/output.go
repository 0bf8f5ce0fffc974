package gate

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/internal/ecosystem"
)

// OutputFilter tells the files that belong in a change from those that a build or a test left behind.
type OutputFilter struct {
	// Workspace is where the files are.
	Workspace *os.Root
	// BaseFiles are the base's files, sorted.
	BaseFiles []string
	// CheckOutput are the files that the commands leave even on the base.
	CheckOutput []string
	// Scope is the plan's. What it names outright is wanted, whatever it looks like.
	Scope []string
	// Written are the files that a model wrote with a file tool, which no build did.
	Written []string
	// Deleted are the tracked files that are gone. A new file with the name of one was probably moved.
	Deleted []string
}

// IsOutput judges a file that is new and not ignored.
func (f OutputFilter) IsOutput(file string) bool {
	if strings.HasSuffix(file, "/") {
		return true // a nested repository, which a patch cannot hold
	}
	if f.planned(file) || slices.Contains(f.Written, file) {
		return false
	}
	return slices.Contains(f.CheckOutput, file) || IsCache(file) || matchesAny(ecosystem.All().Output.Files, file) ||
		!f.moved(file) && (f.inNewOutputFolder(file) || f.isCompiled(file))
}

func (f OutputFilter) moved(file string) bool {
	return slices.ContainsFunc(f.Deleted, func(gone string) bool { return path.Base(gone) == path.Base(file) })
}

// IsCache reports whether a file is one that tools leave as a matter of course, and that nobody would miss.
func IsCache(file string) bool { return matchesAny(ecosystem.All().Output.Caches, file) }

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

func (f OutputFilter) planned(name string) bool {
	return slices.ContainsFunc(f.Scope, func(prefix string) bool { return path.Clean(prefix) == name })
}

// inNewOutputFolder passes over a folder that the base tracks or the plan points into, since build/ may hold source.
func (f OutputFilter) inNewOutputFolder(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		plannedInside := func(prefix string) bool {
			return Within([]string{dir}, path.Clean(prefix)) && Within([]string{prefix}, file)
		}
		if !slices.Contains(ecosystem.All().Output.Folders, path.Base(dir)) || slices.ContainsFunc(f.Scope, plannedInside) {
			continue
		}
		i, _ := slices.BinarySearch(f.BaseFiles, dir+"/")
		if i == len(f.BaseFiles) || !strings.HasPrefix(f.BaseFiles[i], dir+"/") {
			return true
		}
	}
	return false
}

func (f OutputFilter) isCompiled(file string) bool {
	if info, err := f.Workspace.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	opened, err := f.Workspace.Open(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	magic := make([]byte, 4)
	if _, err := io.ReadFull(opened, magic); err != nil {
		return false
	}
	const elf, machO, portableExecutable = "\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90\x00"
	return slices.Contains([]string{elf, machO, portableExecutable}, string(magic))
}

// IsOutputByName is for a file of which nothing else is known.
func IsOutputByName(file string) bool {
	output := ecosystem.All().Output
	return IsCache(file) || matchesAny(output.Files, file) || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool { return slices.Contains(output.Folders, name) })
}
