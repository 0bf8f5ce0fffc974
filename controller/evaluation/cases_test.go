package evaluation

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestABadFileOfCasesNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "lists no case",
		"cases: [{Commit: abcdef0}]": "all in lower case",
		"cases: [{commit: main}]":    "at least 7 digits",
		"cases: [{commit: abcdef0}, {commit: ABCDEF01}]":              "listed twice",
		"cases: [{commit: abcdef0, source: me}]":                      "choose issue, commit or person",
		"cases: [{commit: abcdef0, description: x}]":                  "no title",
		"cases: [{commit: abcdef0}]\n---\ncases: [{commit: abcdef1}]": "more than one YAML document",
	} {
		if _, err := ParseCases(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAHashThatLooksLikeANumberStaysAsWritten(t *testing.T) {
	got, err := ParseCases("cases:\n- commit: 0012345\n- commit: 12e4567\n  title: Mine\n")
	if want := []Entry{{Commit: "0012345"}, {Commit: "12e4567", Source: FromPerson, Title: "Mine"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzCasesAreReadAsWritten(f *testing.F) {
	for _, seed := range []string{"", "null", "a: b\n- c", "    indented\nless", "\tcode\n\nmore ", "a\n\tb \nc", "\n\nx", "a\u2028b\n\u0085c", "# no comment\n---\n...", "cases: [{commit: abcdef0}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseCases(text) // It may refuse, and must not panic.
		if !utf8.ValidString(text) {
			return
		}
		want := []Entry{{Commit: "1234567", Source: FromIssue, Title: "x" + text, Description: text}}
		written, err := WriteCases(want)
		if got, parseErr := ParseCases(string(written)); err != nil || parseErr != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v, %v from:\n%s", got, err, parseErr, written)
		}
	})
}
