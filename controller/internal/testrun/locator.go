package testrun

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
)

// locator finds the repository's file that a report means.
type locator struct {
	workspace string
	byName    map[string][]string
	// folder is where the runner ran, or left its report.
	folder string
}

func newLocator(workspace string, files []string) locator {
	l := locator{workspace: workspace, byName: map[string][]string{}}
	for _, file := range files {
		l.byName[path.Base(file)] = append(l.byName[path.Base(file)], file)
	}
	return l
}

func (l locator) from(folder string) locator {
	l.folder = folder
	return l
}

// relative leaves a path as it is unless it lies in the workspace.
func (l locator) relative(file string) string {
	for _, spelling := range []func(string) (string, error){filepath.Abs, filepath.EvalSymlinks} {
		if full, err := spelling(file); err == nil && filepath.IsAbs(file) {
			if inside, err := filepath.Rel(l.workspace, full); err == nil && filepath.IsLocal(inside) {
				return filepath.ToSlash(inside)
			}
		}
	}
	return file
}

// find returns the file that ends in suffix and is nearest to the folder, or "" when none or several are.
func (l locator) find(suffix string) string {
	suffix = path.Clean(l.relative(suffix))
	matches := slices.DeleteFunc(slices.Clone(l.byName[path.Base(suffix)]), func(file string) bool { return !strings.HasSuffix("/"+file, "/"+suffix) })
	for folder := strings.Trim(l.folder, "/"); len(matches) > 0; folder = path.Dir(folder) {
		if exact := path.Join(folder, suffix); slices.Contains(matches, exact) {
			return exact
		}
		beneath := slices.DeleteFunc(slices.Clone(matches), func(file string) bool { return folder != "." && !strings.HasPrefix(file, folder+"/") })
		if len(beneath) == 1 {
			return beneath[0]
		} else if len(beneath) > 1 {
			break
		}
	}
	return ""
}

// class returns the file that a JUnit class name stands for, and what is left of the name.
func (l locator) class(name string) (file, rest string) {
	if file := l.find(name); file != "" {
		return file, ""
	}
	if _, binary, found := strings.Cut(name, "::"); found {
		return l.find("tests/" + binary + ".rs"), ""
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '$' })
	for end := len(parts); end > 0; end-- {
		for _, extension := range ecosystem.All().Tests.Classes {
			if file := l.find(strings.Join(parts[:end], "/") + extension); file != "" {
				return file, strings.Join(parts[end:], ".")
			}
		}
	}
	return "", ""
}

var dataFolder = lazy.Regexp(`(?i)(^|/)(test[-_]?data|(test[-_]?)?fixtures?|__fixtures__)(/|$)`)

// InTestData reports whether a path is in a folder whose files are input to tests, whatever they look like.
func InTestData(file string) bool { return dataFolder().MatchString(file) }
