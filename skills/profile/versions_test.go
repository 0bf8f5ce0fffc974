package profile

import (
	"cmp"
	"strings"
	"testing"
)

// resolved gives "manifest name version" for each dependency, without the manifest's name.
func resolved(p Profile) string {
	var found []string
	for _, d := range p.Dependencies {
		if d.Redirect {
			continue
		}
		version := cmp.Or(d.Resolved, "?")
		if d.Own {
			version = "own"
		}
		found = append(found, d.Manifest[:strings.LastIndex(d.Manifest, "/")+1]+cmp.Or(d.Package, d.Name)+" "+version)
	}
	return strings.Join(found, ", ")
}

func TestResolvedVersions(t *testing.T) {
	node := tree{
		"package.json":   `{"workspaces": ["a"], "dependencies": {"ms": "^2", "old": "npm:@s/new@^1"}}`,
		"a/package.json": `{"name": "a", "devDependencies": {"ms": "^1"}, "peerDependencies": {"ms": "*"}}`,
	}
	const nodeWant = "a/ms 1.0.1, a/ms 1.0.1, ms 2.1.3, @s/new 1.5.0"
	single := tree{"package.json": node["package.json"]}
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"go replace": {tree{"go.mod": `module x.example/m
require (
	a.example/a v1.0.0
	b.example/b v1.0.0
	c.example/c v1.0.0
	x.example/m/sub v1.0.0
)
replace a.example/a v1.0.0 => f.example/fork v1.2.0
replace a.example/a => a.example/a v1.3.0
replace b.example/b => ./b
replace c.example/c v0.9.0 => c.example/c v0.8.0`}, "f.example/fork v1.2.0, b.example/b own, c.example/c v1.0.0, x.example/m/sub own"},
		"go workspace": {tree{
			"go.work":  "use ./a\nuse ./b\nreplace d.example/d => d.example/d v1.5.0",
			"a/go.mod": "module a\nrequire c.example/c v1.9.0\nrequire d.example/d v1.0.0", "b/go.mod": "module b\nrequire c.example/c v1.10.0 // indirect",
		}, "a/c.example/c v1.10.0, a/d.example/d v1.5.0"},
		"no lock file": {tree{"package.json": `{"dependencies": {"a": "1.2.3", "b": "^1.2.3", "c": "file:../c"}}`}, "a 1.2.3, b ?, c own"},
		"npm 3": {node.with(tree{"package-lock.json": `{"packages": {"node_modules/ms": {"version": "2.1.3"},
			"a/node_modules/ms": {"version": "1.0.1"}, "node_modules/old": {"name": "@s/new", "version": "1.5.0"}}}`}), nodeWant},
		"npm 1, shrinkwrap first": {single.with(tree{
			"package-lock.json": `{"dependencies": {"ms": {"version": "2.0.0"}}}`, "npm-shrinkwrap.json": `{"dependencies": {"ms": {"version": "2.1.3"}, "old": {"version": "npm:@s/new@1.5.0"}}}`,
		}), "ms 2.1.3, @s/new 1.5.0"},
		"pnpm 9": {node.with(tree{"pnpm-lock.yaml": `---
importers: {.: {configDependencies: {}}}
packages:
  pnpm@11.0.0: {}
---
importers:
  .:
    dependencies:
      ms: {specifier: ^2, version: 2.1.3(peer@1.0.0)}
      old: {specifier: 'npm:@s/new@^1', version: '@s/new@1.5.0'}
  a:
    devDependencies:
      ms: {specifier: ^1, version: 1.0.1}
packages:
  ms@2.1.3: {}`}), nodeWant},
		"pnpm 5": {single.with(tree{"pnpm-lock.yaml": "dependencies:\n  ms: 2.1.3_peer@1.0.0\n  old: /@s/new/1.5.0\n"}), "ms 2.1.3, @s/new 1.5.0"},
		"yarn 1": {node.with(tree{"yarn.lock": `# yarn lockfile v1
ms@^1, "ms@>= 1":
  version "1.0.1"
  dependencies:
    version "^9"
ms@^2:
  version "2.1.3"
"old@npm:@s/new@^1":
  version "1.5.0"`}), nodeWant},
		"yarn 4 with a catalog and a resolution": {tree{
			"package.json": `{"dependencies": {"a": "catalog:", "b": "^1"}, "resolutions": {"b": "~1.1"}}`, ".yarnrc.yml": "catalog: {a: ^3}",
			"yarn.lock": "__metadata:\n  version: 8\n\n\"a@npm:^2 || ^3, a@npm:^3\":\n  version: 3.0.1\n\n\"b@npm:~1.1\":\n  version: 1.1.9\n",
		}, "a 3.0.1, b 1.1.9"},
		"bun": {node.with(tree{"bun.lock": `{"packages": { // a remark
			"ms": ["ms@2.1.3", "", {},], "a/ms": ["ms@1.0.1"], "old": ["@s/new@1.5.0"],},}`}), nodeWant},
		"pnpm catalogs": {tree{
			"package.json": `{"dependencies": {"a": "catalog:", "b": "catalog:next"}}`, "pnpm-workspace.yaml": "catalog: {a: 1.0.0}\ncatalogs: {next: {b: 2.0.0}}",
		}, "a 1.0.0, b 2.0.0"},
		"uv workspace": {tree{
			"pyproject.toml": "[project]\nname = 'App'\ndependencies = ['Lib_A', 'numpy']\n[tool.uv.workspace]\nmembers = ['a']", "docs/requirements.txt": "numpy==1.0",
			"a/pyproject.toml": "[project]\nname = 'lib.a'\ndependencies = ['Rich[jupyter]==13.0']",
			"uv.lock":          "package = [{name = 'numpy', version = '2.10.0'}, {name = 'numpy', version = '2.9.0'}, {name = 'rich', version = '13.0.0', source = {registry = 'r'}}]",
		}, "a/rich 13.0.0, docs/numpy 1.0, lib-a own, numpy 2.10.0"},
		"poetry": {tree{
			"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\nPyYAML = {version = '^6'}\nnear = {path = '../near'}",
			"poetry.lock":    "[[package]]\nname = 'PyYAML'\nversion = '6.0.1'",
		}, "near own, pyyaml 6.0.1"},
		"pipenv": {tree{"Pipfile": "[packages]\na = '*'\n[dev-packages]\nb = '*'", "Pipfile.lock": `{"default": {"a": {"version": "==1.0"}}, "develop": {"B": {"version": "==2.0"}}}`}, "a 1.0, b 2.0"},
		"requirements": {tree{
			"requirements.txt": "-r base.txt\n-c constraints.txt\na[x, y] == 1.0 ; python_version == '3.9' \\\n  --hash=sha256:00\nb==2.*\nc>=1 # ==9\nd (==4.0)\n-e lib\nw-1.0-py3-none-any.whl",
			"base.txt":         "e===5", "constraints.txt": "c==3.0\nunused==1",
		}, "e 5, a 1.0, b ?, c 3.0, d 4.0, lib own, w-1-0-py3-none-any-whl own"},
		"constraints under any name": {tree{
			"requirements.txt": "-c pins.txt\n--constraint=base.txt\n-r base.txt\na", "pins.txt": "a==1.0\nunused==1", "base.txt": "b==2.0",
		}, "b 2.0, a 1.0"},
		"a template": {tree{"src/template/package.json": `{"dependencies": {"a": "1.0.0"}}`}, ""},
		"cargo workspace": {tree{
			"Cargo.toml":     "[workspace]\nmembers = ['c/*']\nexclude = ['c/x']\n[workspace.dependencies]\nlog = '0.4'\nb = {path = 'b'}",
			"c/a/Cargo.toml": "[package]\nname = 'a'\n[dependencies]\nlog.workspace = true\nb.workspace = true\nrand = '0.9'\nold = {package = 'rand', version = '0.8'}",
			"b/Cargo.toml":   "[package]\nname = 'b'\n[target.x.dev-dependencies]\nrand = '*'", "c/x/Cargo.toml": "[dependencies]\nlog = '=0.3.1'",
			"Cargo.lock": `package = [{name = 'a', dependencies = ['b', 'log', 'rand 0.8.5', 'rand 0.9.1']}, {name = 'b', dependencies = ['rand 0.8.5']},
				{name = 'log', version = '0.4.22'}, {name = 'rand', version = '0.8.5'}, {name = 'rand', version = '0.9.1'}]`,
		}, "b/rand 0.8.5, c/a/b own, c/a/log 0.4.22, c/a/rand 0.9.1, c/a/rand 0.8.5, c/x/log 0.3.1"},
		"maven": {tree{
			"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><project xmlns="http://maven.apache.org/POM/4.0.0">
				<parent><groupId>o</groupId><artifactId>parent</artifactId><version>3.1</version></parent><groupId>me</groupId><artifactId>top</artifactId>
				<modules><module>m</module></modules><properties><a.version>1.0</a.version><loop>${loop}${loop}</loop></properties>
				<dependencyManagement><dependencies><dependency><groupId>o</groupId><artifactId>a</artifactId><version>${a.version}</version></dependency>
				</dependencies></dependencyManagement></project>`,
			"m/pom.xml": `<project><parent><groupId>me</groupId><artifactId>top</artifactId></parent><artifactId>m</artifactId><properties><a.version>1.1</a.version></properties>
				<dependencies><dependency><groupId>o</groupId><artifactId>a</artifactId></dependency><!-- <dependency/> -->
				<dependency><groupId>o</groupId><artifactId>b</artifactId><version>[1,2)</version></dependency>
				<dependency><groupId>o</groupId><artifactId>c</artifactId><version>${loop}</version></dependency></dependencies></project>`,
			"m/src/it/case/pom.xml": "<project><parent><artifactId>no</artifactId></parent></project>",
		}, "m/me:top own, m/o:a 1.1, m/o:b ?, m/o:c ?, o:parent 3.1"},
		"gradle": {tree{
			"settings.gradle.kts": "", "gradle.properties": "bVersion = 2.0\n", "build.gradle": "group = 'me'\next.cVersion = '3.0'",
			"m/build.gradle.kts": `plugins { id("p") version "0.1" }
				dependencies { implementation(platform("o:a:1.0")); api("o:b:$bVersion") // api("o:no:1")
				/* api("o:no:2") */ testRuntimeOnly(group = "o", name = "c", version = cVersion); api("o:d:4.+"); api("me:x:1") }`,
			"m/gradle.lockfile":         "# remark\no:d:4.7=compileClasspath\no:f:6.1=runtimeClasspath\nempty=",
			"gradle/libs.versions.toml": "[versions]\ne = {strictly = '5.0'}\n[libraries]\ne = {group = 'o', name = 'e', version.ref = 'e'}\nf = 'o:f:6.0'",
		}, "gradle/o:e 5.0, gradle/o:f 6.1, m/me:x own, m/o:a 1.0, m/o:b 2.0, m/o:c 3.0, m/o:d 4.7, m/p:p.gradle.plugin 0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			saved := tree{}
			for file, content := range c.files {
				saved[file] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
			}
			for _, files := range []tree{c.files, saved} {
				p := files.scan(t)
				same(t, resolved(p), c.want)
				same(t, p.Warnings, []string{})
			}
		})
	}
}

func TestToolVersions(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{".nvmrc", "# why\nv20.11.0\n", "node 20.11.0"},
		{"web/.node-version", "lts/iron", "node lts/iron"},
		{"examples/.nvmrc", "20", ""},
		{".python-version", "3.12\n3.11\nacme-env\n", "python 3.11, python 3.12"},
		{".tool-versions", "nodejs 22.1.0 # why\njava temurin-21.0.2\nacme 1.0\npython path:/opt/p\n", "java 21.0.2, node 22.1.0"},
		{"rust-toolchain", "nightly-2024-01-02\n", "rust nightly-2024-01-02"},
		{"rust-toolchain.toml", "[toolchain]\nchannel = '1.80'", "rust 1.80"},
		{"go.mod", "module m\ngo 1.22\ntoolchain go1.23.1", "go 1.22, go toolchain 1.23.1"},
		{"package.json", `{"engines": {"node": ">= 18 < 23", "acme": "1"}, "packageManager": "pnpm@9.1.0+sha512.ab"}`, "node >=18 <23, pnpm 9.1.0"},
		{"pyproject.toml", "[project]\nrequires-python = '>= 3.9, <4'", "python <4,>=3.9"},
		{"Cargo.toml", "[package]\nedition = '2021'\nrust-version = '1.75'", "rust 1.75, rust edition 2021"},
		{"pom.xml", "<project><properties><maven.compiler.source>1.8</maven.compiler.source></properties></project>", "java 8"},
		{"app/build.gradle", "sourceCompatibility = JavaVersion.VERSION_17", "gradle 8.10-rc-1, java 17"},
	} {
		var found []string
		wrapper := tree{"app/gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://x.example/gradle-8.10-rc-1-bin.zip`}
		for _, tool := range wrapper.with(tree{c.file: c.content}).scan(t).Normalize().Tools {
			found = append(found, tool.Name+" "+tool.Version)
		}
		same(t, strings.Join(found, ", "), c.want)
	}
}

func TestAStarterBringsJUnit(t *testing.T) {
	for starter, want := range map[string][]string{"test": {"junit"}, "webmvc-test": {"junit"}, "web": {}} {
		script := "dependencies { testImplementation 'org.springframework.boot:spring-boot-starter-" + starter + "' }"
		same(t, tree{"build.gradle": script}.scan(t).TestTools, want)
	}
}
