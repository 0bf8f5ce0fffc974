package testrun

import "testing"

func TestScriptFailure(t *testing.T) {
	for message, want := range map[string]Outcome{
		"TypeError: size is not a function\n    at /ws/a.test.js:1:1":                           Broken,
		"TypeError: Right-hand side of 'instanceof' is not an object\n    at /ws/a.test.js:1:1": Broken,
		"TypeError: size is not a function\n    at /ws/pager.js:1:1":                            Failed,
	} {
		if got := scriptFailure(message, "/ws/a.test.js"); got != want {
			t.Errorf("%q: got %s", message, got)
		}
	}
}
