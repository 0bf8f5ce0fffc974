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

func TestScriptFailureInModule(t *testing.T) {
	const message = "TypeError: pager.size is not a function\n    at Context.<anonymous> (file:///my%20ws/caf%C3%A9.test.js:1:1)"
	if got := scriptFailure(message, "/my ws/café.test.js"); got != Broken {
		t.Errorf("got %s", got)
	}
}

func TestBeforeStack(t *testing.T) {
	const message = "Error: expect(received).toBe(expected)\n\nExpected: 3\nReceived: 2\n    at Object.toBe (a.test.js:1:1)"
	if got, want := beforeStack(message), "Error: expect(received).toBe(expected) Expected: 3 Received: 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
