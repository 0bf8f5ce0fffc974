package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSaveModelsKeepsTheRestOfTheFile(t *testing.T) {
	const entry = "models:\n  tester: {model: new-1}\n"
	for before, want := range map[string]string{
		"":                              entry,
		"# Mine.\n\nroute:   auto # so": "# Mine.\n\nroute:   auto # so\n" + entry,
		"\uFEFFroute: auto\r\n\r\n":     strings.ReplaceAll("route: auto\n\n"+entry, "\n", "\r\n"),
		"{route: auto}":                 "{route: auto, models: {tester: {model: new-1}}}\n",

		"route: auto\rmodels:\r  tester: {model: old}\r":                         "route: auto\n" + entry,
		"models:\n  tester:\n    model: old\n    reasoning: # Why.\n      low\n": "models:\n  tester:\n    # Why.\n    model: new-1\n",

		"  route: auto": "route: auto\n" + entry,
		"# Top.\nmodels: # Which.\n  # Cheap.\n  tester:\n    model: old # Why.\n    reasoning: low # Enough.\n\n  triage: {model: t}\n\n# Next.\nroute:   auto\n": "# Top.\nmodels: # Which.\n  # Cheap.\n  tester:\n    # Enough.\n    model: new-1 # Why.\n  triage: {model: t}\n\n# Next.\nroute:   auto\n",
		"models:\n  tester: &a {model: old}\n  triage: *a\n": "through YAML anchors",
		"models:\n  triage: &a {model: old}\n  tester: *a\n": "through YAML anchors",
	} {
		file := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(Sources{UserFile: file})
		if err != nil {
			t.Fatal(err)
		}
		loaded.Models.Tester = Model{Model: "new-1"}
		err = SaveModels(file, "", loaded.Models)
		if got, _ := os.ReadFile(file); err == nil && string(got) != want || err != nil && (!strings.Contains(err.Error(), want) || string(got) != before) {
			t.Errorf("%q became %q with %v, want %q", before, got, err, want)
		}
	}
}
