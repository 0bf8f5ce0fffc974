package profile

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNormalizeTellsNothingOfTheRepository(t *testing.T) {
	n := tree{
		"acme/package.json": `{"name": "@acme/web", "workspaces": ["p"], "packageManager": "yarn@https://acme.example/y.js", "overrides": {"acme-x": "1"},
			"dependencies": {"acme-ui": "1.0.0", "acme-near": "link:../acme", "a": "git+https://acme:made-up@acme.example/a", "b": "acme/b#1", "c": "acme", "d": "1acme/d"}}`,
		"acme/p/package.json": `{"name": "acme-ui"}`,
		"requirements.txt":    "-e acme\n./acme\nacme/lib\nacme-1.0.tar.gz\nhttps://acme.example/e.zip\nf @ https://acme.example/f.zip\ng[acme]>=1 ; extra == 'acme'\nacme-core\nacme-y @ file:///y",
		"setup.py":            "setup(name='acme_core')", ".python-version": "acme-3.11\n3.11/envs/acme",
		"go.mod":     "module h.example/acme/m\nrequire h.example/acme/m/sub v1.0.0\nrequire i.example/i v1.0.0\nreplace i.example/i => h.example/acme/m/i v1.0.0",
		"Cargo.toml": "[dependencies]\nacme = {path = 'acme'}\nj = {git = 'https://acme.example/j', features = ['acme']}",
		"pom.xml": `<project><groupId>acme</groupId><artifactId>x</artifactId><dependencies><dependency><groupId>${project.groupId}</groupId><artifactId>x</artifactId></dependency>
			<dependency><groupId>o</groupId><artifactId>k</artifactId><version>${acme}</version></dependency></dependencies></project>`,
	}.scan(t).Normalize()
	if data, err := json.Marshal(n); err != nil || strings.Contains(string(data), "acme") {
		t.Errorf("got %s, %v", data, err)
	}
	same(t, n.Dependencies, []Component{
		{"cargo", "j", ""}, {"maven", "o:k", ""}, {"npm", "a", ""}, {"npm", "b", ""}, {"npm", "c", ""}, {"npm", "d", ""}, {"pypi", "f", ""}, {"pypi", "g", ">=1"},
	})
}

func TestFingerprints(t *testing.T) {
	base := mixedRepository()
	edit := func(file, old, replacement string) tree {
		return base.with(tree{file: strings.Replace(base[file], old, replacement, 1)})
	}
	moved := tree{}
	for file, content := range base {
		moved[strings.Replace(file, "web/", "apps/site/", 1)] = content
	}
	for name, c := range map[string]struct {
		files                   tree
		dependencies, manifests bool
	}{
		"code":            {base.with(tree{"m.go": "package m", "README.md": ""}), false, false},
		"a fixture":       {base.with(tree{"testdata/Cargo.toml": "[dependencies]\na = '1'"}), false, false},
		"ignored":         {base.with(tree{".gitignore": "out/", "out/package.json": `{"dependencies": {"a": "1"}}`}), false, false},
		"checksums":       {base.with(tree{"go.sum": "sums"}), false, true},
		"moved":           {moved, false, true},
		"a script":        {edit("web/package.json", "husky", "make"), false, true},
		"spelling":        {edit("api/pyproject.toml", "Flask_Login >= 1", "flask-login[x] (>=1) ; os_name == 'nt'"), false, true},
		"a locked range":  {edit("web/package.json", "^5", "^5.1"), false, true},
		"a repeat":        {edit("api/more.txt", "idna", "idna\nattrs\nrich>=0.5"), false, true},
		"a feature":       {edit("rs/Cargo.toml", "'1'", "{version = '1', features = ['derive']}"), false, true},
		"indirect":        {edit("go.mod", "b v1.0.0", "b v1.1.0"), false, true},
		"a locked update": {edit("web/package-lock.json", "5.4.2", "5.5.0"), true, true},
		"an open range":   {edit("api/pyproject.toml", ">= 1", ">= 2"), true, true},
		"a tool":          {edit(".python-version", "3.12", "3.13"), true, true},
		"a test tool":     {base.with(tree{"rs/.config/nextest.toml": ""}), true, false},
	} {
		before, after := base.scan(t), c.files.scan(t)
		t.Run(name, func(t *testing.T) {
			same(t, after.DependencyFingerprint, after.Normalize().Fingerprint())
			same(t, after.DependencyFingerprint != before.DependencyFingerprint, c.dependencies)
			same(t, after.ManifestFingerprint != before.ManifestFingerprint, c.manifests)
		})
	}
}

func TestTouchedHasOnlyTheProjectsOfTheChange(t *testing.T) {
	files := tree{
		"go.mod": "module m\ngo 1.24\nrequire a.example/a v1.0.0", "m.go": "package m", "package.json": `{"dependencies": {"prettier": "3"}}`,
		"web/package.json": `{"dependencies": {"react": "19"}}`, "web/a.js": "", "tool/go.mod": "module t\nrequire b.example/b v1.0.0", "tool/t.go": "package t",
	}
	for changed, want := range map[string]string{"m.go": "a.example/a", "web/a.js": "prettier react", "README.md": "a.example/a b.example/b prettier react"} {
		var names []string
		for _, library := range files.scan(t).Touched(files.source(t), []string{changed}).Dependencies {
			names = append(names, library.Name)
		}
		same(t, strings.Join(names, " "), want)
	}
}
