package golang

import (
	"maps"
	"slices"
	"testing"

	"gh-factory/internal/ecosystem/scan"
)

func TestItsRulesAloneProfileAProject(t *testing.T) {
	files := map[string]string{
		"go.mod":  "module example.com/shop\n\ngo 1.22\n\nrequire example.com/cart v1.2.3\n",
		"shop.go": "package shop\n",
	}
	got := scan.Run(scan.Source{Files: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}, new(Describe().Profile))
	if len(got.Dependencies) != 1 || got.Dependencies[0].Name != "example.com/cart" || got.Dependencies[0].Resolved != "v1.2.3" || len(got.Warnings) > 0 {
		t.Errorf("got the dependencies %+v, and the warnings %q", got.Dependencies, got.Warnings)
	}
	if want := []string{"go vet ./...", "go test ./..."}; !slices.Equal(got.Commands.Verify, want) {
		t.Errorf("got the checks %q, want %q", got.Commands.Verify, want)
	}
}
