package gate

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
	"gh-factory/skills/profile"
)

const (
	knownSecret = "made-up-value-4417"
	// Split, so that no scanner takes this file for a leak.
	madeUpToken = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
)

func subjects(violations []record.Violation) string {
	var all []string
	for _, v := range violations {
		all = append(all, v.Subject)
	}
	return strings.Join(all, ", ")
}

func manyFiles(count int) wt.Files {
	files := wt.Files{}
	for i := range count {
		files[fmt.Sprint("f", i)] = ""
	}
	return files
}

func TestAdmit(t *testing.T) {
	t.Parallel()
	old := "1\n2\n" + madeUpToken + "\n"
	dir := wt.Repository(t, wt.Files{"old": old, "plain": "1\n2\n"})
	for name, c := range map[string]struct {
		edit  wt.Files
		gate  record.GateName
		words string
	}{
		"ordinary code":               {edit: wt.Files{"a.go": "token := os.Getenv(\"TOKEN\")\npassword = password\n"}},
		"beside the base's secret":    {edit: wt.Files{"old": old + "3\n"}},
		"the base's secret moved":     {edit: wt.Files{"old": wt.Gone, "moved": old}},
		"the base's secret removed":   {edit: wt.Files{"old": "1\n"}},
		"as many files as allowed":    {edit: manyFiles(maxFiles)},
		"one file more":               {manyFiles(maxFiles + 1), record.GateSize, "201 files, and the limit is 200"},
		"too much text":               {wt.Files{"a": strings.Repeat("x", maxBytes)}, record.GateSize, "8 MiB"},
		"a binary that packs well":    {wt.Files{"a": strings.Repeat("\x00", maxBytes/2), "b": strings.Repeat("\x00", maxBytes/2+9)}, record.GateSize, "8 MiB"},
		"a binary too large to read":  {wt.Files{"a": strings.Repeat("\x00", 4*maxBytes+1)}, record.GateSize, "8 MiB"},
		"a token in an edit":          {wt.Files{"plain": "1\n2\nx\r\n" + madeUpToken + "\r\n"}, record.GateSecret, "plain:4 adds a secret (GitHub token)"},
		"a known value in a new file": {wt.Files{"a é": "\n" + knownSecret}, record.GateSecret, "a é:2"},
		"a token in a binary":         {wt.Files{"plain": "\x00" + madeUpToken}, record.GateSecret, "plain:1"},
		"a token as a link":           {wt.Files{"a": wt.Link + madeUpToken}, record.GateSecret, "a:1"},
		"a token as a name":           {wt.Files{madeUpToken: madeUpToken}, record.GateSecret, "a file's name"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, w := wt.Open(t, dir)
			ctx, tree := t.Context(), wt.Edit(t, w, c.edit)
			patch, violations, err := Patch(ctx, w, redact.New(knownSecret), tree, wt.Must(w.Changes(ctx, w.BaseTree, tree)))
			wt.Check(t, err)
			if c.gate == "" {
				if violations != nil || w.Rebuild(ctx, patch, tree) != nil {
					t.Errorf("refused, or a wrong patch: %v", violations)
				}
				return
			}
			if patch != nil || len(violations) != 1 {
				t.Fatalf("a patch of %d bytes, and %v", len(patch), violations)
			}
			v := violations[0]
			if v.Gate != c.gate || v.Subject != "" || !strings.Contains(v.Message, c.words) || redact.New(knownSecret).String(v.Message) != v.Message {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func TestAdmitWeighsTheEditAndNotItsFile(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", 1023) + "\n"
	large := strings.Repeat(line, maxBytes/len(line)+1)
	_, w := wt.Open(t, wt.Repository(t, wt.Files{"large": large}))
	ctx, tree := t.Context(), wt.Edit(t, w, wt.Files{"large": large + line})
	patch, violations, err := Patch(ctx, w, redact.New(), tree, wt.Must(w.Changes(ctx, w.BaseTree, tree)))
	if err != nil || violations != nil || w.Rebuild(ctx, patch, tree) != nil {
		t.Errorf("refused, or a wrong patch: %v, %v", violations, err)
	}
}

func TestProtected(t *testing.T) {
	t.Parallel()
	_, w := wt.Open(t, wt.Repository(t, wt.Files{".github/workflows/old.yml": "on: push\n"}))
	stopped := func(files wt.Files) map[string]string {
		got := map[string]string{}
		changes := wt.Must(w.Changes(t.Context(), w.BaseTree, wt.Edit(t, w, files)))
		for _, v := range wt.Must(protectedChanges(t.Context(), Subject{Workspace: w, Changes: changes})) {
			name, _, _ := strings.Cut(v.Message, " is protected")
			got[name] = v.Subject
		}
		return got
	}
	protected := wt.Files{
		".github/workflows/old.yml": wt.Gone, ".github/actions": wt.Link + "../src",
		"up": wt.Link + "..", "d/up": wt.Link + "../../x", "absolute": wt.Link + "/x", "git": wt.Link + ".GIT/config", "chain": wt.Link + "d/root/..",
	}
	for _, name := range strings.Fields(`.github/workflows/ci.yml .github/Factory.YAML CODEOWNERS docs/CODEOWNERS .gitmodules
		a/tls.KEY id_ed25519 a/.ssh/config .env a/.env.local .netrc config/secrets.yml`) {
		protected[name] = "# 1\n"
	}
	allowed := wt.Files{"moved.yml": "on: push\n", "d/root": wt.Link + "..", "d/e/in": wt.Link + "./../../src/a"}
	for _, name := range strings.Fields(`.github/dependabot.yml a/.github/workflows/x.yml .env.example id_rsa.pub key.go secrets.go src/codeowners`) {
		allowed[name] = "# 1\n"
	}
	wt.Write(t, w.Dir, allowed)
	first := stopped(protected)
	for name := range protected {
		if first[name] == "" {
			t.Errorf("%s passed", name)
		}
	}
	for name := range allowed {
		if first[name] != "" {
			t.Errorf("%s was stopped", name)
		}
	}
	if second := stopped(wt.Files{".env": "# 2\n"}); second[".env"] == first[".env"] || second[".netrc"] != first[".netrc"] {
		t.Errorf("an approval must last exactly as long as the content: %q, then %q", first, second)
	}
}

func TestScope(t *testing.T) {
	for _, c := range []struct {
		scope, file string
		within      bool
	}{
		{".", "a/b", true}, {"src", "src/a/b.go", true}, {"./src/", "src/a.go", true}, {"a b.go", "a b.go", true},
		{"go.mod", "go.sum", true}, {"web/package.json", "web/yarn.lock", true},
		{"src", "src2/a.go", false}, {"a.go", "a.go.bak", false}, {"src", "x/src/a.go", false}, {"", "a", false}, {"..", "a", false},
		{"go.sum", "go.mod", false}, {"package.json", "web/yarn.lock", false},
	} {
		want := "scope " + c.file
		if c.within {
			want = ""
		}
		subject := Subject{Scope: []string{"other", c.scope}, Changes: []workspace.Change{{Path: c.file}}}
		if got := subjects(wt.Must(outsideScope(t.Context(), subject))); got != want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDependencies(t *testing.T) {
	for _, c := range []struct {
		name, planned string
		named         bool
	}{
		{"left-pad", "left-pad@1.3.0", true}, {"@scope/x", "add `@scope/x`", true}, {"requests", "Requests[socks]>=2", true},
		{"typing-extensions", "Add typing_extensions.", true}, {"golang.org/x/mod", "golang.org/x/mod v0.20.0", true},
		{"package.json (scripts)", "package.json (scripts)", true},
		{"pad", "left-pad", false}, {"left", "left-pad", false}, {"x", "@scope/x", false}, {"lodash", "lodash.merge", false},
		{"golang.org/x", "golang.org/x/mod", false}, {"a.b", "axb", false}, {"a", "", false}, {"caf\xe9/go.mod", "other", false},
	} {
		with := profile.Profile{Dependencies: []profile.Dependency{{Name: c.name, Declared: "1"}}}
		want := "dependency " + c.name
		if c.named {
			want = ""
		}
		planned := []string{c.planned}
		got := []string{
			subjects(Dependencies(planned, profile.Profile{}, with)), subjects(Dependencies(planned, with, profile.Profile{})),
			subjects(Dependencies(planned, with, with)),
		}
		if diff := cmp.Diff([]string{want, want, ""}, got); diff != "" {
			t.Errorf("%+v\n%s", c, diff)
		}
	}
}

func TestOutputFilter(t *testing.T) {
	dir := t.TempDir()
	wt.Write(t, dir, wt.Files{"app": "\x7fELF\x02", "testdata/app": "\x7fELF\x02", "link": wt.Link + "app", "run.sh": "#!/bin/sh\n", "short": "M"})
	root := wt.Must(os.OpenRoot(dir))
	defer root.Close()
	filter := OutputFilter{
		Workspace: root, BaseFiles: []string{"build.go", "build/old.sh", "dist.go"}, CheckOutput: []string{"report.txt"},
		Scope: []string{".", "./testdata/app", "cmd/dist/", "pkg/target/arm"},
	}
	for _, file := range strings.Fields(`app nested/ report.txt a/__pycache__/b.pyc .coverage x.egg-info/PKG-INFO a/b.o coverage.out dist/a.js
		web/node_modules/x/i.js build/node_modules/x cmd/dist/a.pyc pkg/target/other/a`) {
		if !filter.IsOutput(file) {
			t.Errorf("%s is kept", file)
		}
	}
	for _, file := range strings.Fields(`a.go run.sh link short testdata/app build/new.sh cmd/dist/main.go pkg/target/arm/a.go distance/a.go docs/build`) {
		if filter.IsOutput(file) {
			t.Errorf("%s is taken for output", file)
		}
	}
}
