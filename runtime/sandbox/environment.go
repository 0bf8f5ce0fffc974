package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/descriptor"
)

// known is what the ecosystems say of their tools.
func known() *descriptor.Sandbox { return &ecosystem.All().Sandbox }

// pathVariables name toolchains and trusted certificates, which are readable.
func pathVariables() []string {
	return slices.Concat(known().PathVariables, strings.Fields("SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO"))
}

// plainVariables pass to every command.
func plainVariables() []string {
	return slices.Concat(pathVariables(), known().Variables, slices.Collect(maps.Keys(known().Managers)),
		strings.Fields("LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ USER LOGNAME"))
}

// networkVariables pass, in either letter case, to commands that have the network.
func networkVariables() []string {
	return slices.Concat(known().NetworkVariables, strings.Fields("HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY"))
}

// places are a command's folders, as it sees them.
type places struct{ home, temp, cache string }

// expand fills in an ecosystem's text. Any variable but these three stands for own.
func (at places) expand(text, own string) string {
	return os.Expand(text, func(name string) string {
		return cmp.Or(map[string]string{"HOME": at.home, "TMPDIR": at.temp, "CACHE": at.cache}[name], own)
	})
}

// environment returns a command's whole environment, and the names of the
// variables from which a credential was removed.
func (s *Sandbox) environment(c Command, at places) (variables map[string]string, withheld []string) {
	o, install := s.options, c.Install
	named := o.Passthrough
	if install && !o.Untrusted {
		named = slices.Concat(named, o.InstallEnv)
	}
	variables = map[string]string{}
	plain, network := plainVariables(), networkVariables()
	for name, value := range s.host.variables {
		switch {
		case slices.Contains(o.InstallEnv, name) || slices.Contains(named, name):
		case slices.Contains(plain, name):
			variables[name] = value
		case (install || o.Network) && slices.Contains(network, strings.ToUpper(name)):
			if variables[name] = withoutCredentials(value); variables[name] != value {
				withheld = append(withheld, name)
			}
		}
	}
	for name, folder := range known().Caches {
		variables[name] = filepath.Join(at.cache, folder)
	}
	if install {
		for _, tool := range s.privateToolHomes() {
			variables[tool.Variable] = filepath.Join(at.home, tool.Folder)
		}
	}
	maps.Copy(variables, map[string]string{
		"CI": "true", "SHELL": s.bash, "GIT_TERMINAL_PROMPT": "0",
		"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_NOSYSTEM": "1",
	})
	for name, text := range known().Set {
		variables[name] = strings.TrimSpace(at.expand(text, variables[name]))
	}
	for _, name := range named {
		if value, found := s.host.variables[name]; found {
			variables[name] = value
		}
	}
	searchPath := slices.Concat(under(o.Workspace, known().WorkspacePrograms), s.searchPath, under(at.cache, known().CachePrograms))
	if c.Kit != "" {
		searchPath = slices.Insert(searchPath, 0, filepath.Join(c.Kit, "bin"))
	}
	for name, words := range c.Options {
		variables[name] = strings.TrimSpace(variables[name] + " " + words)
	}
	maps.Copy(variables, map[string]string{"HOME": at.home, "TMPDIR": at.temp, "PWD": o.Workspace, "PATH": strings.Join(searchPath, ":")})
	if s.method.Mode == ModeSeatbelt {
		adaptToSeatbelt(variables, at.cache, install || o.Network)
	}
	slices.Sort(withheld)
	return variables, withheld
}

// withoutCredentials removes user:password@ from each address in a list. A
// proxy's address may lack its scheme.
func withoutCredentials(addresses string) string {
	if !strings.Contains(addresses, "@") {
		return addresses
	}
	return regexp.MustCompile(`(^|://)[^/\s]*@`).ReplaceAllString(addresses, "$1")
}
