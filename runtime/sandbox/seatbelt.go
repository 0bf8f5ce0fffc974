package sandbox

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltProgram is never looked up on PATH.
const seatbeltProgram = "/usr/bin/sandbox-exec"

// The operations are named one by one, so that only the order of rules decides between them.
const (
	seatbeltSee  = "file-read-metadata file-test-existence"
	seatbeltRead = seatbeltSee + " file-read-data file-read-xattr"
)

// mktempShim is the place of seatbeltMktemp in the private home.
const mktempShim = ".gh-factory/bin/mktemp"

var (
	//go:embed seatbelt_base.sb
	seatbeltBase string
	//go:embed seatbelt_network.sb
	seatbeltNetwork string
	//go:embed seatbelt_mktemp.sh
	seatbeltMktemp []byte
)

// seatbeltArgs writes the policy as a macOS sandbox profile, in which the last
// rule that matches decides. Paths go in as parameters, so none needs quoting.
func seatbeltArgs(j job, executable string) []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if j.Network {
		profile.WriteString(seatbeltNetwork)
	}
	var args []string
	write := func(filter, path string, rules ...string) {
		name := fmt.Sprint("PATH_", len(args)/2)
		args = append(args, "-D", name+"="+path)
		for _, rule := range rules {
			fmt.Fprintf(&profile, rule+"\n", fmt.Sprintf(`(%s (param "%s"))`, filter, name))
		}
	}
	rules := map[access][]string{
		hidden:   {"(deny " + seatbeltRead + " (with errno ENOENT) %s)", "(deny file-map-executable file-write* %s)"},
		readable: {"(allow " + seatbeltRead + " file-map-executable %s)", "(deny file-write* %s)"},
		writable: {
			"(allow " + seatbeltRead + " file-map-executable file-write* %s)",
			"(allow network-bind network-inbound (local unix-socket %s))",
			"(allow network-outbound (remote unix-socket %s))",
		},
	}
	p := j.Policy.clone()
	p.grant(readable, executable)
	for _, path := range p.boundaries() {
		write("subpath", path, rules[p.Rules[path]]...)
	}
	// Listing these is refused outright: esbuild passes over such a parent folder, but not over a missing one.
	for _, path := range waypoints(p) {
		write("literal", path, "(allow "+seatbeltSee+" %s)", "(deny file-read-data %s)")
	}
	return append(args, "-p", profile.String(), "--", executable)
}

// waypoints returns the hidden folders and links that lead to what is not hidden, without the root.
func waypoints(p policy) []string {
	paths := p.hiddenLinks()
	for _, path := range slices.Concat(paths, slices.Collect(maps.Keys(p.Rules))) {
		if a, isRule := p.Rules[path]; !isRule || a != hidden {
			paths = append(paths, parents(path)...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "/" || p.access(path) != hidden })
}

func placeMktemp(home string) error {
	shim := filepath.Join(home, mktempShim)
	if err := writePrivate(shim, seatbeltMktemp); err != nil {
		return err
	}
	return os.Chmod(shim, 0o700)
}

// adaptToSeatbelt steers programs away from what the profile has to refuse.
func adaptToSeatbelt(variables map[string]string, cache string, network bool) {
	// xcrun stands behind Apple's git, make and cc. It and clang keep their caches in
	// /var/folders, where programs outside the sandbox would trust what a command wrote.
	variables["xcrun_db"] = filepath.Join(cache, "xcrun_db")
	variables["CLANG_MODULE_CACHE_PATH"] = filepath.Join(cache, "clang-modules")
	if !network {
		for name, words := range known().MacOffline {
			variables[name] = words + " " + variables[name]
		}
	}
	// The shim stands in for Apple's mktemp alone, and not for one that comes earlier on PATH.
	searchPath := filepath.SplitList(variables["PATH"])
	if system := slices.Index(searchPath, "/usr/bin"); system >= 0 {
		variables["PATH"] = strings.Join(slices.Insert(searchPath, system, filepath.Join(variables["HOME"], filepath.Dir(mktempShim))), ":")
	}
}
