package proof

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestCheckParts(t *testing.T) {
	const (
		makefile = "FLAGS := -race \\\n  -short\n\ntest: build\n\tgo test $(FLAGS)\n\ndocs:\n\tgo doc\n"
		manifest = `{"version": "1", "scripts": {"test": "jest", "start": "serve"}, "jest": {"bail": 0}}`
		project  = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n"
		conftest = "def helper():\n    return 1\n\ndef pytest_ignore_collect(path):\n    return False\n"
		pom      = "<version>1</version><plugin><artifactId>maven-surefire-plugin</artifactId><skip>false</skip></plugin>"
		gradle   = "version = '1'\ntest {\n    useJUnitPlatform()\n}\n"
	)
	used := map[string]bool{"test": true, "FLAGS": true, "check.sh": true}
	for _, c := range []struct{ file, content, old, now, want string }{
		{"Makefile", makefile, "go test", "true", "[test]"},
		{"Makefile", makefile, "-short", "-run None", "[FLAGS]"},
		{"Makefile", makefile, "go doc", "true", ""},
		{"Makefile", makefile, "\n", "\r\n", ""},
		{"package.json", manifest, `: "jest"`, `: "true"`, "[test]"},
		{"package.json", manifest, "0", "1", "[jest settings]"},
		{"package.json", manifest, "serve", "true", ""},
		{"package.json", manifest, `{"version"`, "\uFEFF{ \"version\"", ""},
		{"pyproject.toml", project, "-q", "-k none", "[tool.pytest]"},
		{"pyproject.toml", project, "1", "2", ""},
		{"setup.cfg", "[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n", "-q", "-k none", "[tool:pytest]"},
		{"tests/conftest.py", conftest, "False", "True", "[pytest_ignore_collect]"},
		{"tests/conftest.py", conftest, "1", "2", ""},
		{"pom.xml", pom, "false", "true", "[test settings]"},
		{"pom.xml", pom, "1", "2", ""},
		{"build.gradle", gradle, "useJUnitPlatform()", "enabled = false", "[test settings]"},
		{"build.gradle", gradle, "1", "2", ""},
		{".golangci.yml", "linters: all", "all", "none", "[]"},
		{"ci/check.sh", "make test", "make", "echo", "[]"},
		{"ci/release.sh", "make dist", "make", "echo", ""},
		{".github/workflows/ci.yml", "runs-on: ubuntu-latest\nrun: make test\n", "make test", "make", "[test settings]"},
		{".github/workflows/ci.yml", "runs-on: ubuntu-latest\nrun: make test\n", "latest", "24.04", ""},
	} {
		before := checkParts(c.file, tidy([]byte(c.content)), used, nil)
		after := checkParts(c.file, tidy([]byte(strings.ReplaceAll(c.content, c.old, c.now))), used, nil)
		got := ""
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if before[name] != after[name] {
				got += "[" + name + "]"
			}
		}
		if got != c.want {
			t.Errorf("%s, from %q to %q: got %q, want %q", c.file, c.old, c.now, got, c.want)
		}
	}
}
