// Package ecosystem is the table of the languages and package managers that gh-factory knows. To add one, give it
// a folder here with a Describe function, and a line in the table. Nothing here starts a program.
package ecosystem

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/dotnet"
	"gh-factory/internal/ecosystem/golang"
	"gh-factory/internal/ecosystem/javascript"
	"gh-factory/internal/ecosystem/jvm"
	"gh-factory/internal/ecosystem/native"
	"gh-factory/internal/ecosystem/php"
	"gh-factory/internal/ecosystem/python"
	"gh-factory/internal/ecosystem/ruby"
	"gh-factory/internal/ecosystem/rust"
	"gh-factory/internal/ecosystem/scan"
)

// table is in the order in which a repository's commands run.
func table() []descriptor.Ecosystem {
	return []descriptor.Ecosystem{
		golang.Describe(),
		javascript.Describe(),
		python.Describe(),
		rust.Describe(),
		jvm.Describe(),
		ruby.Describe(),
		php.Describe(),
		dotnet.Describe(),
		native.Describe(),
		common(),
	}
}

// All gives the table as one descriptor, which callers share and must not change.
var All = sync.OnceValue(func() *descriptor.Ecosystem { return merged(table()) })

// For is All without the ecosystems that none of the files is code or a manifest of, unless that is true of all.
func For(files []string) *descriptor.Ecosystem {
	rows := table()
	own := slices.DeleteFunc(rows[:len(rows)-1], func(e descriptor.Ecosystem) bool {
		extensions := strings.Fields(strings.Join(slices.Collect(maps.Keys(e.Languages)), " "))
		return !slices.ContainsFunc(files, func(file string) bool {
			return slices.Contains(extensions, path.Ext(file)) || e.Profile.Code[path.Ext(file)] != "" || e.Profile.IsManifest(file)
		})
	})
	if len(own) == 0 {
		return All()
	}
	return merged(append(own, common()))
}

func merged(rows []descriptor.Ecosystem) *descriptor.Ecosystem {
	var all descriptor.Ecosystem
	for _, e := range rows {
		add(reflect.ValueOf(&all).Elem(), reflect.ValueOf(e))
	}
	return &all
}

// add goes by reflection, so that no field can be forgotten: a lost list of credentials would fail in silence.
func add(sum, part reflect.Value) {
	switch {
	case part.IsZero():
	case sum.IsZero():
		sum.Set(part)
	case sum.Kind() == reflect.Struct:
		for i := range sum.NumField() {
			add(sum.Field(i), part.Field(i))
		}
	case sum.Kind() == reflect.Map:
		for key, value := range part.Seq2() {
			sum.SetMapIndex(key, value)
		}
	case sum.Kind() == reflect.Slice:
		sum.Set(reflect.AppendSlice(sum, part))
	default:
		sum.SetString(sum.String() + "|" + part.String())
	}
}

// ToolchainScript prints, in the sandbox, the variables and versions that the checks of a tree with these files depend on.
// It asks the toolchains themselves, since a version manager's shim stays the same file.
func ToolchainScript(files []string) string {
	script, set, toolchains := "env -u HOME -u TMPDIR -u PWD -u PATH", All().Sandbox.Set, All().Toolchains
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if strings.Contains(set[name], "$HOME") || strings.Contains(set[name], "$TMPDIR") {
			script += " -u " + name // It differs in each run.
		}
	}
	script += " | sort"
	for _, key := range slices.Sorted(maps.Keys(toolchains)) {
		extensions := strings.Fields(key)
		if slices.ContainsFunc(files, func(file string) bool { return slices.Contains(extensions, path.Ext(file)) }) {
			script += "\n" + toolchains[key]
		}
	}
	return script
}

// ReportPatterns say where JUnit reports land in a tree with these files.
func ReportPatterns(files []string) (patterns []string) {
	for _, file := range files {
		if place, builds := All().Tests.Reports[path.Base(file)]; builds {
			patterns = append(patterns, path.Join(path.Dir(file), place))
		}
	}
	return patterns
}

// InstallsPrograms reports whether install may put programs on PATH in a repository with these technologies.
func InstallsPrograms(technologies []string) bool {
	return slices.ContainsFunc(technologies, func(name string) bool { return slices.Contains(All().InstallsPrograms, name) })
}

// CoveragePatterns say where a project's own tools may leave a report on these files.
func CoveragePatterns(files []string) (patterns []string) {
	for _, file := range files {
		for folder := range scan.Upwards(path.Dir(file)) {
			for _, place := range All().Tests.CoverageReports {
				patterns = append(patterns, path.Join(folder, place))
			}
		}
	}
	return scan.SortedSet(patterns)
}
