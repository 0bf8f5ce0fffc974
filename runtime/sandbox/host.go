package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// host is the user's environment, outside the sandbox.
type host struct {
	variables map[string]string
	// home is empty when HOME is not an absolute path.
	home       string
	searchPath []string
}

func newHost(environ []string) host {
	h := host{variables: map[string]string{}}
	for _, entry := range environ {
		if name, value, found := strings.Cut(entry, "="); found {
			h.variables[name] = value
		}
	}
	for _, folder := range filepath.SplitList(cmp.Or(h.variables["PATH"], "/usr/local/bin:/usr/bin:/bin")) {
		if filepath.IsAbs(folder) {
			h.searchPath = append(h.searchPath, filepath.Clean(folder))
		}
	}
	if home := h.variables["HOME"]; filepath.IsAbs(home) {
		h.home = filepath.Clean(home)
		h.spellOutHomeDefaults()
	}
	return h
}

// spellOutHomeDefaults puts in variables what tools find through HOME, which
// is another folder inside the sandbox.
func (h host) spellOutHomeDefaults() {
	setDefault := func(name, value string) { h.variables[name] = cmp.Or(h.variables[name], value) }
	for name, folder := range known().Managers {
		if root := filepath.Join(h.home, folder); isFolder(root) {
			setDefault(name, root)
		}
	}
	for name, folder := range known().UserPackages {
		if packages := filepath.Join(h.home, folder); isFolder(packages) {
			setDefault(name, filepath.Dir(packages))
		}
	}
	config := cmp.Or(h.variables["XDG_CONFIG_HOME"], filepath.Join(h.home, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(h.home, "Library/Application Support")
	}
	// go env -w writes this file. Most users have none.
	saved, _ := os.ReadFile(cmp.Or(h.variables["GOENV"], filepath.Join(config, "go/env")))
	for line := range strings.Lines(string(saved)) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found {
			setDefault(name, value)
		}
	}
}
