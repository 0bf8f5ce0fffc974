package skills

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestOverlayAsPeopleSaveIt(t *testing.T) {
	const clean = "mode: replace\nrules: |\n  Prefer tables.\n  No panics.\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{
		clean, utf16, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n---\n# Ours\n" + clean + "\n\n---\n",
		strings.Replace(clean, "mode: replace", "Mode: REPLACE", 1),
	} {
		if got, err := parseOverlay([]byte(saved)); err != nil || got != (Overlay{true, "Prefer tables.\nNo panics."}) {
			t.Errorf("%q gave %+v, %v", saved, got, err)
		}
	}
}

func TestOverlayFaultsAreNamed(t *testing.T) {
	for saved, want := range map[string]string{
		"Prefer tables.":           "write `mode: extend`",
		"mode: merge":              "line 1: mode must be extend or replace",
		"mode: replace":            "there are no rules",
		"rules: a\nRules: b":       "line 2: rules is given twice",
		"rules:\n  - Errors: wrap": "quote a rule that holds a colon",
		"rules: a\n---\nrules: b":  "one YAML document",
	} {
		if _, err := parseOverlay([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", saved, err, want)
		}
	}
}
