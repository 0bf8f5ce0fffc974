package profile

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestUnaffected(t *testing.T) {
	const tested = `"scripts": {"test": "x"}`
	files := tree{
		"go.mod": "module m", "m.go": "",
		"js/package.json":      `{"workspaces": ["*"]}`,
		"js/app/package.json":  `{"dependencies": {"ui": "*"}, ` + tested + "}",
		"js/ui/package.json":   `{"name": "ui", "dependencies": {"core": "*"}, ` + tested + "}",
		"js/core/package.json": `{"name": "core"}`,
		"js/cli/package.json":  "{" + tested + "}", "js/cli/tsconfig.json": `{"include": ["../../py/schema"]}`,
		"py/pyproject.toml": "", "py/test_a.py": pytestCase, "py/schema/a.json": "",
		"rs/Cargo.toml": "[dependencies]\nlib = {path = '../lib'}", "lib/Cargo.toml": "[package]",
	}
	p := files.scan(t)
	for changed, want := range map[string]string{
		"js/app/a.js":             "js/cli js/ui lib py rs",
		"js/core/a.js":            "js/cli lib py rs",
		"js/core/a.js lib/src.rs": "js/cli py",
		"js/eslint.config.js":     "lib py rs",
		"py/schema/a.json":        "js/app js/ui lib rs",
		"rs/src/main.rs":          "js/app js/cli js/ui lib py",
		"internal/a.go":           "js/app js/cli js/ui lib py rs",
		"Makefile":                "",
		"proto/a.proto":           "",
		"js/app/package.json":     "",
		"py/.python-version":      "",
	} {
		var unaffected []string
		for _, command := range p.Unaffected(strings.Fields(changed)) {
			unaffected = append(unaffected, strings.Fields(command)[1])
		}
		slices.Sort(unaffected)
		t.Run(changed, func(t *testing.T) { same(t, strings.Join(unaffected, " "), want) })
	}
	same(t, p.Unaffected(nil), p.Commands.Verify)

	apart := tree{"a/go.mod": "module a", "a/a.go": "", "b/go.mod": "module b", "b/b.go": ""}
	same(t, apart.scan(t).Unaffected([]string{"a/a.go"}), []string{"cd b && go vet ./...", "cd b && go test ./..."})
	for _, unsure := range []tree{{"go.work": "use ./a\nuse ./b"}, {"b/go.mod": "module ("}} {
		same(t, len(apart.with(unsure).scan(t).Unaffected([]string{"a/a.go"})), 0)
	}
	same(t, len(apart.scan(t).Unaffected([]string{"ab/a.go"})), 0)
	linked := Scan(Source{Files: slices.Collect(maps.Keys(apart)), Links: []string{"b/data"}, Read: func(file string) ([]byte, error) { return []byte(apart[file]), nil }})
	same(t, len(linked.Unaffected([]string{"a/a.go"})), 0)
}

func TestIgnoredManifestsStartNoProject(t *testing.T) {
	files := tree{".gitignore": "# remark\nbuild/\n/top\ngen/**\n!gen/kept\n*.{tmp}\n!build/x\n", "a/.gitignore": "Cargo.toml\n!/b/Cargo.toml"}
	for _, dir := range []string{"build/x", "c/build", "top", "c/top", "gen/x", "gen/kept", "x.tmp", "x.{tmp}", "a", "a/b"} {
		files[dir+"/Cargo.toml"] = ""
	}
	// As git check-ignore has it, gen/** also matches the files in gen/kept.
	same(t, files.scan(t).Manifests, []string{"a/b/Cargo.toml", "c/top/Cargo.toml", "x.tmp/Cargo.toml"})
}

func TestRustAndJavaCommands(t *testing.T) {
	for _, c := range []struct {
		files           tree
		install, verify string
	}{
		{tree{"Cargo.toml": "", "fuzz/Cargo.toml": "package.metadata.cargo-fuzz = true"}, "cargo fetch", "cargo test --workspace --offline --no-fail-fast"},
		{tree{"Cargo.toml": "", "Cargo.lock": "", ".config/nextest.toml": "", "src/lib.rs": ""},
			"cargo fetch --locked", "cargo nextest run --workspace --frozen --no-fail-fast\ncargo test --doc --workspace --frozen"},
		{tree{"pom.xml": "<project><modules><module>a</module></modules></project>", "a/pom.xml": "<project/>", "build.gradle": ""},
			"mvn -B clean", "mvn -B --offline --fail-at-end test"},
		{tree{"a/pom.xml": "<project/>", "a/mvnw": "", "a/.mvn/wrapper/maven-wrapper.properties": ""}, "bash ./mvnw -B clean", "cd a && bash ./mvnw -B --offline --fail-at-end test"},
		{tree{"settings.gradle": "", "a/build.gradle": "", "buildSrc/settings.gradle": "", "gradlew": "", "gradle/wrapper/gradle-wrapper.jar": ""},
			"fetchDependencies", "bash ./gradlew --no-daemon --offline --continue test"},
	} {
		commands := c.files.scan(t).Commands
		if len(commands.Install) != 1 || !strings.HasSuffix(commands.Install[0], c.install) {
			t.Errorf("install is %q, want one that ends in %q", commands.Install, c.install)
		}
		same(t, lines(commands.Verify), c.verify)
	}
}
