package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-factory/runtime/allowlist"
)

// checked returns the options with absolute paths, and creates the cache and scratch folders.
func (o Options) checked(home string) (Options, error) {
	err := errors.Join(
		checkVariables("repository.env_passthrough", o.Passthrough),
		checkVariables("sandbox.install_env", o.InstallEnv),
	)
	if err != nil {
		return o, err
	}
	if _, err := allowlist.Parse(o.AllowHosts...); err != nil {
		return o, fmt.Errorf("sandbox.allow_hosts: %w", err)
	}
	o.Limits = o.Limits.withDefaults()
	if o.ReadPaths, err = existingPaths("sandbox.read_paths", o.ReadPaths, home); err != nil {
		return o, err
	}
	if o.InstallFiles, err = existingPaths("sandbox.install_files", o.InstallFiles, home); err != nil {
		return o, err
	}
	for _, path := range o.InstallFiles {
		if !isFile(path) {
			return o, fmt.Errorf("sandbox.install_files: %s is not a file: name each file in it", path)
		}
	}
	o.GitPaths, o.Hidden = absolutePaths(o.GitPaths), absolutePaths(o.Hidden)
	if !isFolder(o.Workspace) {
		return o, fmt.Errorf("the sandbox's workspace %q is not a folder", o.Workspace)
	}
	for _, folder := range []*string{&o.Workspace, &o.Cache, &o.Scratch} {
		if err := os.MkdirAll(*folder, 0o700); err != nil {
			return o, fmt.Errorf("create the sandbox's folders: %w", err)
		}
		if *folder, err = filepath.Abs(*folder); err != nil {
			return o, err
		}
	}
	return o, o.checkOverlaps()
}

// checkOverlaps refuses layouts in which a promise could not be kept.
func (o Options) checkOverlaps() error {
	for _, path := range slices.Concat(o.GitPaths, o.Hidden, o.InstallFiles, []string{o.Scratch}) {
		for _, writable := range []string{o.Workspace, o.Cache} {
			if beneath(realPath(path), realPath(writable)) {
				return fmt.Errorf("the sandbox cannot protect %s, because commands may write to %s: move it elsewhere", path, writable)
			}
		}
	}
	for _, path := range o.ReadPaths {
		if slices.Contains([]string{"/", realPath("/tmp"), "/run", "/dev", "/proc"}, realPath(path)) {
			return fmt.Errorf("sandbox.read_paths: %s holds other programs' sockets and secrets: name the folders that commands need", path)
		}
		if hidden, found := enclosing(realPath(path), o.Hidden); found {
			return fmt.Errorf("sandbox.read_paths: %s is in %s, which commands may never read: use sandbox.copy for files of the checkout, or move it", path, hidden)
		}
	}
	return nil
}

func checkVariables(setting string, names []string) error {
	tokens := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "COPILOT_GITHUB_TOKEN"}
	wellFormed := regexp.MustCompile(`^[^=\s\x00$*]+$`)
	for i, name := range names {
		// The entry is not quoted: NAME=value may hold a secret.
		if !wellFormed.MatchString(name) {
			return fmt.Errorf("%s: entry %d is not a variable's name: give the name alone, such as NPM_TOKEN", setting, i+1)
		}
		if slices.Contains(tokens, strings.ToUpper(name)) {
			return fmt.Errorf("%s: %s is never given to commands: put a narrower token in a variable of another name", setting, name)
		}
	}
	return nil
}

func existingPaths(setting string, paths []string, home string) ([]string, error) {
	var expanded []string
	for _, path := range paths {
		if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
			path = filepath.Join(home, path[1:])
		}
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("%s: %q is not an absolute path: start it with /, or with ~/ when HOME is set", setting, path)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s: %w: correct the entry or remove it", setting, err)
		}
		expanded = append(expanded, filepath.Clean(path))
	}
	return expanded, nil
}

func absolutePaths(paths []string) []string {
	var absolute []string
	for _, path := range paths {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			absolute = append(absolute, full)
		}
	}
	return absolute
}
