package javascript

import (
	"maps"
	"slices"
	"testing"

	"gh-factory/internal/ecosystem/scan"
)

func TestItsRulesAloneProfileAProject(t *testing.T) {
	files := map[string]string{
		"package.json":      `{"scripts": {"lint": "eslint .", "test": "node --test"}, "dependencies": {"cart": "^1.0.0"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"node_modules/cart": {"version": "1.2.3"}}}`,
	}
	got := scan.Run(scan.Source{Files: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}, new(Describe().Profile))
	if len(got.Dependencies) != 1 || got.Dependencies[0].Name != "cart" || got.Dependencies[0].Resolved != "1.2.3" || len(got.Warnings) > 0 {
		t.Errorf("got the dependencies %+v, and the warnings %q", got.Dependencies, got.Warnings)
	}
	if want := []string{"npm run lint", "npm run test"}; !slices.Equal(got.Commands.Verify, want) {
		t.Errorf("got the checks %q, want %q", got.Commands.Verify, want)
	}
}
