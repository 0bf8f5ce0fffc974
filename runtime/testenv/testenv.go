// Package testenv finds the real programs and files that tests need.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Program returns the path of a program. When it is missing the test skips
// with the install hint, or fails, as Missing decides.
func Program(t testing.TB, name, installHint string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, installHint)
	}
	return path
}

// Copilot returns the pinned Copilot CLI that make test installs, or the one in COPILOT_CLI_PATH.
func Copilot(t testing.TB) string {
	t.Helper()
	pinned := installed("copilot/node_modules/.bin/copilot")
	return Program(t, cmp.Or(os.Getenv("COPILOT_CLI_PATH"), pinned), "make test installs it with npm")
}

// Yarn returns Yarn 1, which make test installs.
func Yarn(t testing.TB) string {
	t.Helper()
	return Program(t, installed("js/node_modules/.bin/yarn"), "make test installs it with npm")
}

// MCPServer returns the MCP project's example server, which make test installs.
func MCPServer(t testing.TB) string {
	t.Helper()
	return Program(t, installed("mcp/node_modules/.bin/mcp-server-everything"), "make test installs it with npm")
}

// GitHubDescriptions returns the paths of GitHub's OpenAPI description and GraphQL schema, which make test installs.
func GitHubDescriptions(t testing.TB) (openAPI, graphQL string) {
	t.Helper()
	return githubFile(t, "api.github.com.json"), githubFile(t, "schema.graphql")
}

// GitHubEvents returns the path of GitHub's example events, which make test installs.
func GitHubEvents(t testing.TB) string {
	t.Helper()
	return githubFile(t, "index.json")
}

func githubFile(t testing.TB, name string) string {
	t.Helper()
	path := installed("github/" + name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, path, "make test installs it with npm")
	}
	return path
}

// packageDir is read at the start, as some tests leave it.
var packageDir, _ = os.Getwd()

// installed returns a path in the module's .tools folder.
func installed(path string) string {
	root := packageDir
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(root, ".tools", path)
}

// Missing ends a test that lacks something: it skips on a laptop and fails when CI is true.
// Only Linux can have every program, so elsewhere it fails only when REQUIRE_PROGRAMS is true.
func Missing(t testing.TB, what, installHint string) {
	t.Helper()
	if os.Getenv("CI") == "true" && runtime.GOOS == "linux" || os.Getenv("REQUIRE_PROGRAMS") == "true" {
		t.Fatalf("%s is missing: %s", what, installHint)
	}
	t.Skipf("%s is missing: %s", what, installHint)
}
