package scan

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Rules say which files matter to a profile, and what reads them.
type Rules struct {
	// Scans add projects, their commands and their dependencies.
	Scans      []func(*Scanner)
	Toolsets   []Toolset
	CI         CI
	Registries map[Ecosystem]Registry
	// Hyphen is an expression for what counts as one where a plan names a dependency, of whichever registry.
	Hyphen string
	// Code gives, by extension, whose code a file is. It leaves out languages that as often configure or generate other projects.
	Code map[string]Ecosystem
	// Manifests are the names of the files that install reads, and ManifestSuffixes their endings, in lower case.
	// ManifestPaths tell those that neither can.
	Manifests, ManifestSuffixes []string
	ManifestPaths               []func(file string) bool
	// Settings are the paths from a project's folder, all in hidden folders, that install reads too. A folder's ends in a slash.
	Settings []string
	// ExactNames are the manifests that draw a warning when they are in another letter case.
	ExactNames []string
	// Locks are by their names in lower case.
	Locks map[string]Lock
	// Tools may be named in a version manager's file, and ToolAliases give the profile's name for another there.
	Tools       []string
	ToolAliases map[string]string
	// VersionFiles are by their names, and TidyVersion rewrites what they say of a tool.
	VersionFiles map[string]VersionFile
	TidyVersion  map[string]func(version string) string
	// Channels is an expression for the whole of a tool's version that is a name, and no number.
	Channels string
}

// Registry describes an ecosystem's packages.
type Registry struct {
	// Name matches those that a public package can have.
	Name func() *regexp.Regexp
	// WatchedWhole is set where manifests are programs, so that any edit to one is a change to install.
	WatchedWhole bool
}

// Lock is a kind of lock file.
type Lock struct {
	// Manifests are the names, between spaces, of those that it follows.
	Manifests string
	// Follows is empty where no change to a dependency accounts for one to the lock file.
	Follows Ecosystem
	// Checksums is set for one that selects nothing.
	Checksums bool
}

// VersionFile holds a tool's version. One that may be TOML then has it at Key.
type VersionFile struct {
	Tool string
	Key  []string
}

// IsManifest holds for a manifest, a lock file or a package manager's settings.
func (r *Rules) IsManifest(file string) bool {
	// On macOS a package manager finds these files in any letter case.
	file = strings.ToLower(file)
	name := path.Base(file)
	return slices.Contains(r.Manifests, name) || r.Locks[name].Manifests != "" || r.fitsPattern(file, name) || r.settingsOwner(file) != ""
}

// fitsPattern takes the file's name in lower case. It is asked about nearly every file of a tree.
func (r *Rules) fitsPattern(file, name string) bool {
	return slices.ContainsFunc(r.ManifestSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		slices.ContainsFunc(r.ManifestPaths, func(is func(string) bool) bool { return is(file) })
}

// settingsOwner gives the outermost folder among whose Settings the file is, or "".
func (r *Rules) settingsOwner(file string) (owner string) {
	for dir := range Upwards(path.Dir(file)) {
		rest := Relative(dir, file)
		if slices.ContainsFunc(r.Settings, func(s string) bool { return rest == s || strings.HasSuffix(s, "/") && strings.HasPrefix(rest, s) }) {
			owner = dir
		}
	}
	return owner
}

// ManifestsOf gives the paths of the manifests that a lock file follows, and nil for any other file.
func (r *Rules) ManifestsOf(lockPath string) (manifests []string) {
	for name := range strings.FieldsSeq(r.Locks[strings.ToLower(path.Base(lockPath))].Manifests) {
		manifests = append(manifests, path.Join(path.Dir(lockPath), name))
	}
	return manifests
}

// KnownTool gives the profile's name for a version manager's, or "". Any other name might be the repository's own.
func (r *Rules) KnownTool(name string) string {
	if slices.Contains(r.Tools, name) {
		return name
	}
	return r.ToolAliases[name]
}
