package scan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// index is what one pass over a tree's paths finds. Nothing else may do much for each file, as there can be millions.
type index struct {
	// files are sorted.
	files []string
	Rules *Rules
	// named has, in lower case, each name that the rules spell out. One look-up there rules out most files.
	named   map[string]bool
	Folders []Folder
	// Candidates are the files for which IsManifest holds, wherever they lie.
	Candidates   []string
	versionFiles []string
}

// Folder is a run of files that lie directly in one folder. Each subfolder between them starts another.
type Folder struct {
	Dir   string
	Files []string
}

// Name is path.Base for one of the folder's files.
func (f Folder) Name(file string) string {
	if f.Dir == "." {
		return file
	}
	return file[len(f.Dir)+1:]
}

func newIndex(files []string, rules *Rules) index {
	if !slices.IsSorted(files) {
		files = SortedSet(files)
	}
	x := index{files: files, Rules: rules, named: map[string]bool{}}
	for _, name := range slices.Concat(rules.Manifests, slices.Collect(maps.Keys(rules.Locks)), slices.Collect(maps.Keys(rules.VersionFiles))) {
		x.named[strings.ToLower(name)] = true
	}
	for len(files) > 0 {
		prefix, _ := path.Split(files[0])
		count := 1
		for count < len(files) && strings.HasPrefix(files[count], prefix) && strings.IndexByte(files[count][len(prefix):], '/') < 0 {
			count++
		}
		x.add(Folder{cmp.Or(strings.TrimSuffix(prefix, "/"), "."), files[:count]})
		files = files[count:]
	}
	return x
}

func (x *index) add(f Folder) {
	x.Folders = append(x.Folders, f)
	hidden := f.Dir != "." && (f.Dir[0] == '.' || strings.Contains(f.Dir, "/."))
	for _, file := range f.Files {
		name := f.Name(file)
		if !hidden && (isPlainSource(name) || !x.mayMatter(file, strings.ToLower(name))) {
			continue
		}
		if x.Rules.VersionFiles[name].Tool != "" {
			x.versionFiles = append(x.versionFiles, file)
		}
		if x.Rules.IsManifest(file) {
			x.Candidates = append(x.Candidates, file)
		}
	}
}

func (x *index) mayMatter(file, name string) bool {
	return x.named[name] || x.Rules.fitsPattern(file, name)
}

// isPlainSource is a short cut for the commonest files, whose extensions no manifest has. It need not be complete.
func isPlainSource(name string) bool {
	switch path.Ext(name) {
	case ".go", ".js", ".jsx", ".ts", ".tsx", ".rs", ".java", ".kt", ".c", ".h", ".cc", ".cpp", ".md", ".html", ".css", ".png", ".svg":
		return true
	}
	return false
}

func (x *index) Has(dir, name string) bool {
	_, found := slices.BinarySearch(x.files, path.Join(dir, name))
	return found
}

// HasFolder tells whether any file lies below dir.
func (x *index) HasFolder(dir string) bool {
	at, _ := slices.BinarySearch(x.files, dir+"/")
	return dir == "." || at < len(x.files) && Within(dir, x.files[at])
}

// FilesIn lists those that lie directly in dir.
func (x *index) FilesIn(dir string) (files []string) {
	for _, folder := range x.Folders {
		if folder.Dir == dir {
			files = append(files, folder.Files...)
		}
	}
	return files
}

// FoldersWith lists, parents first, every folder that has a manifest of one of these names.
func (x *index) FoldersWith(names ...string) []string {
	var dirs []string
	for _, file := range x.Candidates {
		if slices.Contains(names, path.Base(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return SortedSetFunc(dirs, ParentsFirst)
}
