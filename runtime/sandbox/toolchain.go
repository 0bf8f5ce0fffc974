package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolchains is what the programs on PATH need in order to run.
type toolchains struct {
	home      string
	offLimits []string
	// paths are to be readable.
	paths []string
	// prefixes are the installations among the paths.
	prefixes []string
	// searchPath is PATH without the folders that commands cannot use.
	searchPath []string
}

func findToolchains(h host, offLimits []string) toolchains {
	t := toolchains{home: realPath(h.home)}
	for _, path := range offLimits {
		t.offLimits = append(t.offLimits, realPath(path))
	}
	for name := range known().Managers {
		t.add(h.variables[name])
	}
	for _, name := range pathVariables() {
		t.add(filepath.SplitList(h.variables[name])...)
	}
	// The tools of the selected Xcode load frameworks from all over its bundle, which may have any name.
	for _, developer := range []string{h.variables["DEVELOPER_DIR"], "/var/db/xcode_select_link", "/var/select/developer_dir"} {
		if bundle, found := strings.CutSuffix(realPath(developer), "/Contents/Developer"); found {
			t.add(bundle)
		}
	}
	t.add(under(h.home, known().Installations)...)
	for _, folder := range h.searchPath {
		if t.allowed(folder) && isFolder(folder) && !slices.Contains(t.searchPath, folder) {
			t.searchPath = append(t.searchPath, folder)
			t.addSearchFolder(folder)
		}
	}
	return t
}

// allowed rules out whatever holds the home folder or lies in a hidden one.
func (t *toolchains) allowed(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	path = realPath(path)
	return path != "/" && !within(t.home, path) &&
		!slices.ContainsFunc(t.offLimits, func(folder string) bool { return within(path, folder) })
}

func (t *toolchains) add(paths ...string) {
	for _, path := range paths {
		if t.allowed(path) {
			t.paths = append(t.paths, path)
		}
	}
}

// addSearchFolder adds the programs in a folder of PATH. A folder that is not
// made for programs, such as ~/Downloads, gives away nothing else.
func (t *toolchains) addSearchFolder(folder string) {
	resolved := realPath(folder)
	forPrograms := slices.Contains([]string{"bin", "sbin", ".bin", "shims"}, filepath.Base(resolved))
	if forPrograms {
		t.add(folder)
		t.addInstallation(resolved)
	}
	if slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, resolved) || strings.HasPrefix(resolved, "/mnt/c/") {
		return // The system's links stay in the system, and WSL lists Windows folders slowly.
	}
	entries, _ := os.ReadDir(folder) // A folder that cannot be listed adds nothing.
	for _, entry := range entries {
		program := filepath.Join(folder, entry.Name())
		if forPrograms && entry.Type() != fs.ModeSymlink || !isProgram(program) {
			continue
		}
		t.add(program)
		t.addInstallation(filepath.Dir(realPath(program)))
		// A virtual environment's python is itself a link, so the first hop counts too.
		if target, err := os.Readlink(program); err == nil && filepath.IsAbs(target) {
			t.addInstallation(realPath(filepath.Dir(target)))
		}
	}
}

// addInstallation adds the libraries that belong to the programs in a real folder.
func (t *toolchains) addInstallation(programs string) {
	if before, _, found := strings.Cut(programs, "/node_modules/"); found {
		t.add(before + "/node_modules")
		return
	}
	prefix := filepath.Dir(programs)
	if filepath.Base(programs) != "bin" || slices.Contains(t.prefixes, prefix) || !t.allowed(prefix) {
		return
	}
	t.prefixes = append(t.prefixes, prefix)
	// These mark a folder that holds one toolchain alone: conda, a virtual environment, Homebrew, or an ecosystem's own.
	for _, marker := range append(strings.Fields("conda-meta pyvenv.cfg Cellar"), known().Markers...) {
		if exists(filepath.Join(prefix, marker)) {
			t.add(prefix)
			if marker == "pyvenv.cfg" {
				t.add(filepath.Join(programs, "python"))
				t.addInstallation(filepath.Dir(realPath(filepath.Join(programs, "python"))))
			}
			return
		}
	}
	for _, name := range []string{"lib", "lib64", "libexec", "include"} {
		t.add(filepath.Join(prefix, name))
	}
}
