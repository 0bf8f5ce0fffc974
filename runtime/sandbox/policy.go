package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readable
	writable
)

// maxLinks is the kernel's limit on symbolic links in one path.
const maxLinks = 40

// policy says what commands may do with each path. The rule of the nearest
// ancestor decides, and a path without one is hidden.
type policy struct {
	// Rules is keyed by real paths.
	Rules map[string]access
	// Links holds the symbolic links that lead to those paths, with their targets.
	Links map[string]string
}

// newPolicy returns the policy that all commands share, and the folders of
// PATH that it lets them use. Later steps overrule earlier ones.
func newPolicy(o Options, h host) (policy, []string) {
	p := policy{Rules: map[string]access{}, Links: map[string]string{}}
	p.grant(readable, systemPaths()...)
	tools := findToolchains(h, o.Hidden)
	p.grant(readable, tools.paths...)
	if home := realPath(h.home); home != "/" {
		p.hide(home)
	}
	p.hide(credentialPaths(h)...)
	for _, file := range settingsFiles(h, tools.prefixes) {
		if mayHoldCredential(file) {
			p.hide(file)
		} else {
			p.grant(readable, file)
		}
	}
	p.grant(readable, o.ReadPaths...)
	for _, path := range slices.Concat(o.Hidden, o.InstallFiles, []string{o.Scratch}) {
		p.replace(hidden, path)
	}
	for _, path := range o.GitPaths {
		p.replace(readable, path)
	}
	p.replace(writable, o.Workspace)
	p.replace(writable, o.Cache)
	return p, tools.searchPath
}

func (p policy) clone() policy {
	return policy{Rules: maps.Clone(p.Rules), Links: maps.Clone(p.Links)}
}

// grant sets the rule for those of the paths that exist.
func (p policy) grant(a access, paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) && exists(path) {
			p.Rules[p.follow(path)] = a
		}
	}
}

func (p policy) hide(paths ...string) {
	for _, path := range paths {
		if exists(path) {
			p.Rules[realPath(path)] = hidden
		}
	}
}

// replace sets the rule for a path and drops every exception beneath it.
func (p policy) replace(a access, path string) {
	root := realPath(path)
	maps.DeleteFunc(p.Rules, func(other string, _ access) bool { return beneath(other, root) })
	p.grant(a, path)
}

// follow returns the real path, and records the links on the way to it.
func (p policy) follow(path string) string {
	resolved, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0 && links <= maxLinks; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		p.Links[next] = target
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}

// access returns what commands may do with a real path.
func (p policy) access(path string) access {
	if a, found := p.Rules[path]; found {
		return a
	}
	return p.inherited(path)
}

// inherited returns what the rules of a real path's ancestors allow.
func (p policy) inherited(path string) access {
	if path == "/" {
		return hidden
	}
	return p.access(filepath.Dir(path))
}

// isVacant reports whether commands see nothing at a real path, or beneath it.
func (p policy) isVacant(path string) bool {
	_, isLink := p.Links[path]
	return !isLink && p.access(path) == hidden && !slices.ContainsFunc(p.boundaries(), func(other string) bool { return within(other, path) })
}

// hiddenLinks returns the links that lie in hidden folders, in order.
func (p policy) hiddenLinks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Links)), func(link string) bool { return p.inherited(link) != hidden })
}

// boundaries returns the paths at which access changes, parents first.
func (p policy) boundaries() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Rules)), func(path string) bool {
		return p.Rules[path] == p.inherited(path)
	})
}
