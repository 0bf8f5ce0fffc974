package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// index is what one pass over a tree's paths finds. Nothing else may do much for each file, as there can be millions.
type index struct {
	// files are sorted.
	files   []string
	folders []folder
	// manifests are the files for which IsManifest holds, wherever they lie.
	manifests    []string
	versionFiles []string
}

// folder is a run of files that lie directly in one folder. Each subfolder between them starts another.
type folder struct {
	dir   string
	files []string
}

func (f folder) name(file string) string {
	if f.dir == "." {
		return file
	}
	return file[len(f.dir)+1:]
}

func newIndex(files []string) index {
	if !slices.IsSorted(files) {
		files = sortedSet(files)
	}
	x := index{files: files}
	for len(files) > 0 {
		prefix, _ := path.Split(files[0])
		count := 1
		for count < len(files) && strings.HasPrefix(files[count], prefix) && strings.IndexByte(files[count][len(prefix):], '/') < 0 {
			count++
		}
		x.add(folder{cmp.Or(strings.TrimSuffix(prefix, "/"), "."), files[:count]})
		files = files[count:]
	}
	return x
}

func (x *index) add(f folder) {
	x.folders = append(x.folders, f)
	hidden := f.dir != "." && (f.dir[0] == '.' || strings.Contains(f.dir, "/."))
	for _, file := range f.files {
		name := f.name(file)
		if !hidden && isPlainSource(name) {
			continue
		}
		if versionFileTool(name) != "" {
			x.versionFiles = append(x.versionFiles, file)
		}
		if isManifestName(strings.ToLower(name)) || isRequirements(file) || hidden && IsManifest(file) {
			x.manifests = append(x.manifests, file)
		}
	}
}

// isPlainSource is a short cut for the commonest files, whose extensions no manifest has.
func isPlainSource(name string) bool {
	switch path.Ext(name) {
	case ".go", ".js", ".jsx", ".ts", ".tsx", ".rs", ".java", ".kt", ".c", ".h", ".cc", ".cpp", ".md", ".html", ".css", ".png", ".svg":
		return true
	}
	return false
}

func (x *index) has(dir, name string) bool {
	_, found := slices.BinarySearch(x.files, path.Join(dir, name))
	return found
}

// hasFolder tells whether any file lies below dir.
func (x *index) hasFolder(dir string) bool {
	at, _ := slices.BinarySearch(x.files, dir+"/")
	return dir == "." || at < len(x.files) && within(dir, x.files[at])
}

// foldersWith lists, parents first, every folder that has a manifest of one of these names.
func (x *index) foldersWith(names ...string) []string {
	var dirs []string
	for _, file := range x.manifests {
		if slices.Contains(names, path.Base(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return sortedSetFunc(dirs, parentsFirst)
}
