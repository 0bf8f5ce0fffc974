package fake

import (
	"fmt"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) Script {
	t.Helper()
	script, err := ParseScript("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return script
}

func TestScriptAsPeopleSaveIt(t *testing.T) {
	const clean = "implementer:\n  - create:\n      path: 2024-01-02\n      file_text: |\n        a\n  - pause:\n"
	for name, text := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"letter case":  strings.Replace(clean, "implementer", "Implementer", 1),
		"markers":      "\n---\n" + clean + "\n---\n",
		"JSON":         "{\n\t\"implementer\": [[{\"create\": {\"path\": \"2024-01-02\", \"file_text\": \"a\\n\"}}, {\"pause\": {}}]]\n}",
		"alias":        strings.Replace(clean, "implementer:", "tester: &steps", 1) + "implementer: [*steps]\n",
	} {
		const want = `[{create {"file_text":"a\n","path":"2024-01-02"}} {pause {}}]`
		if got := fmt.Sprintf("%s", parse(t, text).Conversation("implementer", 0)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestLastConversationRepeats(t *testing.T) {
	script := parse(t, "reviewer:\n  - - first:\n  - - second:\n")
	for ordinal, want := range []string{"first", "second", "second"} {
		if got := script.Conversation("reviewer", ordinal)[0].Tool; got != want {
			t.Errorf("conversation %d starts with %s, want %s", ordinal, got, want)
		}
	}
}

func TestBadScriptNamesLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                             "s.yaml:1: the script is empty",
		"- view: {}\n":                            "s.yaml:1: a script maps roles",
		"\ncoder: []\n":                           `s.yaml:2: unknown role "coder": use one of triage, refiner,`,
		"tester: [a: {}]\nTester: [a: {}]\n":      "s.yaml:2: tester appears twice",
		"tester:\n  - a: {x: 1, x: 2}\n":          `s.yaml:2: mapping key "x" already defined`,
		"tester:\n  submit: {}\n":                 "s.yaml:2: tester needs a list of steps",
		"tester:\n  - view:\n    path: a\n":       "s.yaml:2: a step is one tool",
		"tester:\n  - view: a.go\n":               "s.yaml:2: the arguments of view need names",
		"tester:\n  - - a:\n  - b:\n":             "s.yaml:3: this step is outside any conversation",
		"tester:\n  - a:\n  - - b:\n":             "s.yaml:3: a list stands where a step belongs",
		"tester:\n  - say: {message: hi}\n":       "s.yaml:2: say needs a text",
		"tester:\n  - a: {x: .inf}\n":             "s.yaml:2: the arguments of a do not fit in JSON",
		"tester:\n\t- a:\n":                       "s.yaml:2: found character that cannot start any token: check the indentation",
		"tester: [a: {}]\n---\ntriage: [a: {}]\n": "s.yaml:2: a script is one YAML document",
		strings.Repeat("#", MaxScriptBytes+1):     "over the limit of 8 MiB",
		"tester:\n  - &a {a: {x: " + strings.Repeat("y", 1<<20) + "}}\n" + strings.Repeat("  - *a\n", 9): "expand to over the limit",
	} {
		if _, err := ParseScript("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}
