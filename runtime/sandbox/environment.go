package sandbox

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// installationVariables name folders that hold a toolchain, and so are readable.
func installationVariables() []string {
	return strings.Fields("GOROOT JAVA_HOME MAVEN_HOME GRADLE_HOME DOTNET_ROOT ASDF_DIR DEVELOPER_DIR SDKROOT")
}

// certificateVariables name trusted certificates, which are readable.
func certificateVariables() []string {
	return strings.Fields(`SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
		NODE_EXTRA_CA_CERTS PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO`)
}

// plainVariables pass to every command.
func plainVariables() []string {
	return slices.Concat(installationVariables(), certificateVariables(), slices.Collect(maps.Keys(managerRoots())),
		strings.Fields(`LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ USER LOGNAME
			GOFLAGS GOTOOLCHAIN GOEXPERIMENT CGO_ENABLED CC CXX PKG_CONFIG_PATH RUSTUP_TOOLCHAIN
			PYENV_VERSION RBENV_VERSION PYTHONUSERBASE PYTHONDONTWRITEBYTECODE`))
}

// networkVariables pass, in either letter case, to commands that have the network.
func networkVariables() []string {
	return strings.Fields(`HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
		GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE
		NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
		PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_FIND_LINKS PIP_NO_INDEX
		UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL RUSTUP_DIST_SERVER`)
}

const pnpmStore = "pnpm-store"

// cacheFolders places each tool's store in the cache.
func cacheFolders() map[string]string {
	return map[string]string{
		"XDG_CACHE_HOME": "xdg", "GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod",
		"npm_config_cache": "npm", "PNPM_HOME": "pnpm", "pnpm_config_store_dir": pnpmStore,
		"COREPACK_HOME": "corepack", "BUN_INSTALL_CACHE_DIR": "bun",
		"YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global",
		"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_PYTHON_INSTALL_DIR": "uv-python", "POETRY_CACHE_DIR": "poetry",
		"CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle", "MAVEN_USER_HOME": "maven",
	}
}

// environment returns a command's whole environment, and the names of the
// variables from which a credential was removed.
func (s *Sandbox) environment(c Command, home, temp string) (environ, withheld []string) {
	o, install := s.options, c.Install
	named := o.Passthrough
	if install {
		named = slices.Concat(named, o.InstallEnv)
	}
	variables := map[string]string{}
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
	for name, folder := range cacheFolders() {
		variables[name] = filepath.Join(o.Cache, folder)
	}
	if install {
		for _, tool := range s.privateToolHomes() {
			variables[tool.variable] = filepath.Join(home, tool.folder)
		}
	}
	maps.Copy(variables, map[string]string{
		"TERM": "dumb", "CI": "true", "SHELL": s.bash, "GIT_TERMINAL_PROMPT": "0",
		"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_NOSYSTEM": "1",
		// The cache and the workspace may be separate mounts, between which hard links fail.
		"UV_LINK_MODE": "copy",
		// A read-only module cache could not be deleted with the rest of the cache.
		"GOFLAGS": strings.TrimSpace(variables["GOFLAGS"] + " -modcacherw"),
		// npm's logs would otherwise stay in its cache, with whatever an install printed.
		"npm_config_logs_dir":        filepath.Join(home, ".npm/_logs"),
		"npm_config_update_notifier": "false",
		// Java takes no notice of HOME and TMPDIR.
		"JAVA_TOOL_OPTIONS": fmt.Sprintf(`-Duser.home="%s" -Djava.io.tmpdir="%s" -Dmaven.repo.local="%s/maven/repository"`, home, temp, o.Cache),
	})
	for _, name := range named {
		if value, found := s.host.variables[name]; found {
			variables[name] = value
		}
	}
	searchPath := slices.Concat([]string{filepath.Join(o.Workspace, ".venv/bin")}, s.searchPath,
		[]string{filepath.Join(o.Cache, "go/bin"), filepath.Join(o.Cache, "cargo/bin")})
	if c.Kit != "" {
		searchPath = slices.Insert(searchPath, 0, filepath.Join(c.Kit, "bin"))
	}
	for name, words := range c.Options {
		variables[name] = strings.TrimSpace(variables[name] + " " + words)
	}
	maps.Copy(variables, map[string]string{"HOME": home, "TMPDIR": temp, "PWD": o.Workspace, "PATH": strings.Join(searchPath, ":")})
	if s.method.Mode == ModeSeatbelt {
		adaptToSeatbelt(variables, o.Cache, install || o.Network)
	}

	for _, name := range slices.Sorted(maps.Keys(variables)) {
		environ = append(environ, name+"="+variables[name])
	}
	slices.Sort(withheld)
	return environ, withheld
}

// withoutCredentials removes user:password@ from each address in a list. A
// proxy's address may lack its scheme.
func withoutCredentials(addresses string) string {
	if !strings.Contains(addresses, "@") {
		return addresses
	}
	return regexp.MustCompile(`(^|://)[^/\s]*@`).ReplaceAllString(addresses, "$1")
}
