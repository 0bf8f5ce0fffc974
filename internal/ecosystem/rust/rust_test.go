package rust

import (
	"maps"
	"slices"
	"testing"

	"gh-factory/internal/ecosystem/scan"
)

func TestItsRulesAloneProfileAProject(t *testing.T) {
	files := map[string]string{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\n[dependencies]\ncart = \"1\"\n",
		"Cargo.lock": "[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\ndependencies = [\"cart\"]\n[[package]]\nname = \"cart\"\nversion = \"1.2.3\"\n",
		"src/lib.rs": "",
	}
	got := scan.Run(scan.Source{Files: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}, new(Describe().Profile))
	if len(got.Dependencies) != 1 || got.Dependencies[0].Name != "cart" || got.Dependencies[0].Resolved != "1.2.3" || len(got.Warnings) > 0 {
		t.Errorf("got the dependencies %+v, and the warnings %q", got.Dependencies, got.Warnings)
	}
	if want := []string{"cargo test --workspace --frozen --no-fail-fast"}; !slices.Equal(got.Commands.Verify, want) {
		t.Errorf("got the checks %q, want %q", got.Commands.Verify, want)
	}
}
