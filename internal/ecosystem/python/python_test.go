package python

import (
	"maps"
	"slices"
	"testing"

	"gh-factory/internal/ecosystem/scan"
)

func TestItsRulesAloneProfileAProject(t *testing.T) {
	files := map[string]string{
		"requirements.txt": "pytest==8.1.0\n",
		"test_shop.py":     "def test_total():\n    assert True\n",
	}
	got := scan.Run(scan.Source{Files: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}, new(Describe().Profile))
	if len(got.Dependencies) != 1 || got.Dependencies[0].Name != "pytest" || got.Dependencies[0].Resolved != "8.1.0" || len(got.Warnings) > 0 {
		t.Errorf("got the dependencies %+v, and the warnings %q", got.Dependencies, got.Warnings)
	}
	if want := []string{"python3 -m pytest"}; !slices.Equal(got.Commands.Verify, want) {
		t.Errorf("got the checks %q, want %q", got.Commands.Verify, want)
	}
}
