// Package releases holds the Go API to that of each release.
package releases

import (
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/internal/buildflags"
	"gh-factory/runtime/testenv"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

var released = []string{"f62fb61ff51e56909de26afcefe24bfcf236fdbb"}

// mayChange are the constants whose value is meant to move on.
var mayChange = []string{"./controller/config.PricesDate: value changed"}

func TestAPIIsCompatible(t *testing.T) {
	now := load(t, "../..")
	for _, commit := range released {
		for _, message := range breaks(load(t, checkOut(t, commit)), now) {
			t.Errorf("a program written against %.7s breaks: %s", commit, message)
		}
	}
}

func TestMovedTypeIsStillCompared(t *testing.T) {
	module := func(public, private string) *apidiff.Module {
		dir := t.TempDir()
		for name, content := range map[string]string{"go.mod": "module gh-factory", "p/p.go": "package p;" + public, "internal/q/q.go": "package q;" + private} {
			name = filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(name), 0o777) != nil || os.WriteFile(name, []byte(content), 0o666) != nil {
				t.Fatalf("cannot write %s", name)
			}
		}
		return load(t, dir)
	}
	got := breaks(module("type T struct{ A, B int }", ""), module(`import "gh-factory/internal/q"; type T = q.T`, "type T struct{ A int }"))
	if want := []string{"./p.T.B: removed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func breaks(before, now *apidiff.Module) (messages []string) {
	for _, change := range apidiff.ModuleChanges(before, now).Changes {
		if !change.Compatible && !slices.ContainsFunc(mayChange, func(prefix string) bool { return strings.HasPrefix(change.Message, prefix) }) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func checkOut(t *testing.T, commit string) string {
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	if output, err := exec.Command("git", "-C", "../..", "archive", "--output", archive, commit).CombinedOutput(); err != nil {
		testenv.Missing(t, "release "+commit[:7]+" ("+strings.TrimSpace(string(output))+")", "git fetch --unshallow")
	}
	if output, err := exec.Command("tar", "-xf", archive, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// load gives the packages that other modules can import.
func load(t *testing.T, dir string) *apidiff.Module {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes, BuildFlags: buildflags.Own()}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %s: %v", dir, err)
	}
	module := &apidiff.Module{Path: "gh-factory"}
	for _, p := range loaded {
		if !isInternal(p.Types) && p.Name != "main" {
			followAliases(p.Types)
			module.Packages = append(module.Packages, p.Types)
		}
	}
	return module
}

func isInternal(p *types.Package) bool { return p != nil && strings.Contains(p.Path(), "/internal/") }

// followAliases declares an internal type where its alias is. apidiff would otherwise call
// the move itself a break, which it is not, and would not look at the type's fields and methods.
func followAliases(p *types.Package) {
	for _, name := range p.Scope().Names() {
		alias, _ := p.Scope().Lookup(name).(*types.TypeName)
		if alias == nil || !alias.IsAlias() {
			continue
		}
		if moved, ok := types.Unalias(alias.Type()).(*types.Named); ok && isInternal(moved.Obj().Pkg()) {
			*moved.Obj() = *types.NewTypeName(alias.Pos(), p, name, moved)
		}
	}
}
