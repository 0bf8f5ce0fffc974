package fake

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzParseScript(f *testing.F) {
	f.Add([]byte("implementer:\n  - - bash: {command: ls}\n    - submit: &a {outcome: changed}\n  - - submit: *a\n"))
	f.Add([]byte(`{"Reviewer/a": [{"say": {"text": 2026-01-01}}, {"install": null}], "tester": [[]]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		script, err := ParseScript("s.yaml", data)
		if err != nil && !strings.HasPrefix(err.Error(), "s.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
		for role := range script.roles {
			for _, step := range script.Conversation(role, 99) {
				if !json.Valid(step.Args) {
					t.Errorf("%s has the step %+v", role, step)
				}
			}
		}
	})
}
