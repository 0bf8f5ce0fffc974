package profile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type tree map[string]string

const oversized = "stands for a file past the limit"

func (files tree) scan(t *testing.T) Profile {
	t.Helper()
	return Scan(files.source(t))
}

func (files tree) source(t *testing.T) Source {
	read := map[string]bool{}
	return Source{Files: slices.Collect(maps.Keys(files)), Read: func(file string) ([]byte, error) {
		content, tracked := files[file]
		if !tracked || read[file] {
			t.Errorf("read %s, which is untracked or was read before", file)
		}
		read[file] = true
		if content == oversized {
			return nil, ErrTooLarge
		}
		return []byte(content), nil
	}}
}

func (files tree) with(changes tree) tree {
	merged := maps.Clone(files)
	maps.Copy(merged, changes)
	return merged
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func mixedRepository() tree {
	return tree{
		"go.mod":                "module m\ngo 1.22\nrequire (\n\ta.example/a v1.0.0\n\tb.example/b v1.0.0 // indirect\n)\n",
		"go.sum":                "",
		"m.go":                  "",
		"web/package.json":      "{\n\"scripts\": {\"test\": \"vitest\", \"prepare\": \"husky\"},\n\"devDependencies\": {\"typescript\": \"^5\"}\n}\n",
		"web/package-lock.json": "{\n\"packages\": {\"node_modules/typescript\": {\"version\": \"5.4.2\"}}\n}\n",
		"web/.npmrc":            "fund=false\n",
		"api/pyproject.toml":    "[project]\ndependencies = [\"Flask_Login >= 1\"]\n",
		"api/setup.cfg":         "[options]\ninstall_requires =\n  six # old\n\n  attrs>=1\n",
		"api/requirements.txt":  "# pins \\\n-r more.txt\nrich==1 \\\n  --hash=sha256:00 # why\n-e git+https://me:made-up@x.example/r#egg=Tool\n",
		"api/more.txt":          "-r requirements.txt\nidna\n",
		"rs/Cargo.toml":         "[package]\nname = 'rs'\n[dependencies]\nserde = '1' # why\n",
		"rs/Cargo.lock":         "[[package]]\nname = 'serde'\nversion = '1.0.5'\n",
		"jvm/pom.xml":           "<project>\n<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>\n4.13.2\n</version></dependency></dependencies>\n</project>\n",
		"app/build.gradle":      "dependencies {\n  api 'org.example:lib:1.2' // why\n}\n",
		".python-version":       "3.12\n",
		"api/test_api.py":       "def test_api(): pass\n",
	}
}

func TestMixedRepository(t *testing.T) {
	p := mixedRepository().scan(t)
	same(t, p.Technologies, []string{"Go", "Java", "JavaScript", "Python", "Rust", "TypeScript"})
	same(t, p.PackageManagers, []string{"cargo", "go", "gradle", "maven", "npm", "pip"})
	same(t, p.TestTools, []string{"cargo test", "go test", "junit", "pytest", "vitest"})
	same(t, p.Warnings, []string{})
	same(t, p.Manifests, []string{
		"api/more.txt", "api/pyproject.toml", "api/requirements.txt", "api/setup.cfg", "app/build.gradle", "go.mod", "go.sum",
		"jvm/pom.xml", "rs/Cargo.lock", "rs/Cargo.toml", "web/.npmrc", "web/package-lock.json", "web/package.json",
	})
	var declared [][3]string
	for _, d := range p.Dependencies {
		declared = append(declared, [3]string{d.Name, d.Declared, d.Manifest})
	}
	same(t, declared, [][3]string{
		{"idna", "", "api/more.txt"},
		{"flask-login", ">=1", "api/pyproject.toml"},
		{"rich", "==1", "api/requirements.txt"},
		{"tool", "git+https://x.example/r#egg=Tool", "api/requirements.txt"},
		{"attrs", ">=1", "api/setup.cfg"},
		{"six", "", "api/setup.cfg"},
		{"org.example:lib", "1.2", "app/build.gradle"},
		{"a.example/a", "v1.0.0", "go.mod"},
		{"junit:junit", "4.13.2", "jvm/pom.xml"},
		{"serde", "1", "rs/Cargo.toml"},
		{"typescript", "^5", "web/package.json"},
	})
	data, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	var stored Profile
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	same(t, stored, p)
}

func TestAnAddressLosesItsCredential(t *testing.T) {
	for _, credential := range []string{"made-up", "me:made-up", "me@corp.example:made-up", "me:made@up"} {
		p := tree{"requirements.txt": "-e git+https://" + credential + "@x.example/r@v1#egg=tool"}.scan(t)
		same(t, p.Dependencies[0].Declared, "git+https://x.example/r@v1#egg=tool")
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	want := mixedRepository().scan(t)
	for name, save := range map[string]func(string) string{
		"BOM":         func(text string) string { return "\ufeff" + text },
		"CRLF":        func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"blank lines": func(text string) string { return "\n\n" + text + " \n" },
		"no last end": strings.TrimSpace,
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	} {
		files := mixedRepository()
		for file, content := range files {
			files[file] = save(content)
		}
		t.Run(name, func(t *testing.T) {
			got := files.scan(t)
			same(t, got.ManifestFingerprint == want.ManifestFingerprint, false)
			got.ManifestFingerprint = want.ManifestFingerprint
			same(t, got, want)
		})
	}
}

func TestUnusableManifestsWarn(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"go.mod", "module (", "go.mod was skipped"},
		{"web/package.json", "[1]", "web/package.json was skipped"},
		{"api/pyproject.toml", "[project", "api/pyproject.toml was skipped"},
		{"web/package-lock.json", oversized, "over the limit of 32 MiB"},
		{"rs/Cargo.toml", "[package", "rs/Cargo.toml was skipped"},
		{"rs/Cargo.lock", "<<<<<<< HEAD", "rs/Cargo.lock gives no versions"},
		{"jvm/pom.xml", "<project>", "jvm/pom.xml was skipped"},
		{"app/gradle/libs.versions.toml", "[", "libs.versions.toml was skipped"},
		{"Package.json", "{}", "look for the name package.json"},
		{"web/yarn.lock", "", "set packageManager to choose"},
	} {
		p := mixedRepository().with(tree{c.file: c.content}).scan(t)
		if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], c.want) {
			t.Errorf("%s: got %q, want %q", c.file, p.Warnings, c.want)
		}
		if !slices.Contains(InstallChanges(mixedRepository().scan(t), p), c.file) && c.file != "web/package-lock.json" {
			t.Errorf("%s: the change went unnoticed", c.file)
		}
	}
}

func TestInstallChanges(t *testing.T) {
	base := mixedRepository()
	add := func(file, text string) tree { return tree{file: base[file] + text} }
	edit := func(file, old, replacement string) tree {
		return tree{file: strings.Replace(base[file], old, replacement, 1)}
	}
	field := func(text string) tree { return edit("web/package.json", "{", "{"+text+",") }
	lock := tree{"web/package-lock.json": `{"packages": {}}`}
	for _, c := range []struct {
		change tree
		want   string
	}{
		{edit("web/package.json", "vitest", "jest"), ""},
		{add("api/pyproject.toml", "[tool.ruff]\nfix = true"), ""},
		{add("api/requirements.txt", "# a remark"), ""},
		{tree{"testdata/package.json": `{"dependencies": {"x": "1"}}`, "go.sum": "sums"}, ""},
		{edit("go.mod", "a v1.0.0", "a v1.1.0"), "a.example/a"},
		{edit("go.mod", "b v1.0.0", "b v1.1.0"), "go.mod (indirect requirements)"},
		{add("go.mod", "replace b.example/b => ../b"), "b.example/b"},
		{tree{"go.work": "use .\nreplace a.example/a => c.example/c v1.0.0"}, "a.example/a, go.work (use)"},
		{field(`"overrides": {"ms": "1"}`), "ms"},
		{field(`"resolutions": {"ms": "1"}`), "ms"},
		{field(`"pnpm": {"overrides": {"ms": "1"}}`), "ms"},
		{field(`"packageManager": "npm@9"`), "web/package.json (packageManager)"},
		{edit("web/package.json", "husky", "make"), "web/package.json (scripts.prepare)"},
		{add("web/.npmrc", "registry=https://x.example"), "web/.npmrc"},
		{tree{"web/.yarn/plugins/p.cjs": "code"}, "web/.yarn/plugins/p.cjs"},
		{lock, "web/package-lock.json"},
		{lock.with(field(`"dependencies": {"ms": "2"}`)), "ms"},
		{tree{"api/more.txt": "-r requirements.txt"}, "idna"},
		{add("api/requirements.txt", "--extra-index-url https://x.example"), "api/requirements.txt (options)"},
		{add("api/pyproject.toml", "[build-system]\nrequires = ['x']"), "api/pyproject.toml (build-system)"},
		{add("api/pyproject.toml", "[tool.uv.sources]\nrich = {git = 'https://x.example'}"), "rich"},
		{add("api/pyproject.toml", "[[tool.uv.index]]\nurl = 'https://x.example'"), "api/pyproject.toml (tool.uv.index)"},
		{add("api/setup.cfg", "setup_requires = x"), "api/setup.cfg (options.setup_requires)"},
		{tree{"api/setup.py": "setup()"}, "api/setup.py"},
		{add("rs/Cargo.toml", "[profile.release]\nlto = true"), ""},
		{add("rs/Cargo.toml", "log = '0.4'").with(add("rs/Cargo.lock", "[[package]]\nname = 'log'\nversion = '0.4.2'")), "log"},
		{add("rs/Cargo.toml", "log = '0.4'").with(lock), "log, web/package-lock.json"},
		{add("rs/Cargo.toml", "log = {package = 'other', version = '1'}"), "other"},
		{add("rs/Cargo.toml", "[target.'cfg(unix)'.build-dependencies]\ncc = '1'"), "cc"},
		{add("rs/Cargo.toml", "[patch.crates-io]\nserde = {git = 'https://x.example'}"), "serde"},
		{add("rs/Cargo.toml", "[features]\nmore = ['serde/derive']"), "rs/Cargo.toml (features)"},
		{edit("rs/Cargo.lock", "1.0.5", "1.0.6"), "rs/Cargo.lock"},
		{edit("web/package-lock.json", "5.4.2", "5.5.0"), "web/package-lock.json"},
		{tree{"rs/rust-toolchain.toml": "toolchain.path = 'x'", "rs/.cargo/config.toml": "[net]"}, "rs/.cargo/config.toml, rs/rust-toolchain.toml"},
		{edit("jvm/pom.xml", "4.13.2", "4.13.3").with(lock), "jvm/pom.xml, web/package-lock.json"},
		{edit("app/build.gradle", "1.2", "1.3"), "app/build.gradle"},
		{tree{"app/gradlew": "x", "app/gradle/more.gradle": "x", "jvm/.mvn/jvm.config": "x"}, "app/gradle/more.gradle, app/gradlew, jvm/.mvn/jvm.config"},
		{tree{".gitignore": ".npmrc\nextra/", "extra/package.json": "{}", ".nvmrc": "22"}.with(add("web/.npmrc", "a=b")), "extra/package.json, web/.npmrc"},
	} {
		before, after := base.scan(t), base.with(c.change).scan(t)
		same(t, strings.Join(InstallChanges(before, after), ", "), c.want)
		same(t, InstallChanges(after, before), InstallChanges(before, after))
	}
}

func TestAWorkspaceMemberCountsWhereverItLies(t *testing.T) {
	before := tree{"package.json": `{"workspaces": ["examples/*"]}`, "examples/a/package.json": "{}"}
	after := before.with(tree{"examples/a/package.json": `{"dependencies": {"ms": "2"}}`, "examples/a/binding.gyp": "{}"})
	same(t, InstallChanges(before.scan(t), after.scan(t)), []string{"ms", "examples/a/binding.gyp"})
}

func TestManifestNames(t *testing.T) {
	for _, file := range []string{"go.sum", "a/.npmrc", "Pipfile.lock", "requirements/ci.txt", "dev-requirements.txt", "Requirements.TXT", "a/pom.xml", ".cargo/config.toml"} {
		if !IsManifest(file) {
			t.Errorf("%s is a manifest", file)
		}
	}
	for _, file := range []string{"", "main.go", "docs/requirements.md", "tsconfig.json", "package.json/x"} {
		if IsManifest(file) {
			t.Errorf("%s is no manifest", file)
		}
	}
	same(t, ManifestsOf("a b/uv.lock"), []string{"a b/pyproject.toml"})
	same(t, ManifestsOf("go.sum"), []string{"go.mod"})
	same(t, ManifestsOf("go.mod"), nil)
}
