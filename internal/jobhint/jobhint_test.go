package jobhint

import (
	"strings"
	"testing"
)

func TestOnlyAFixForTheCommandLineGetsAHint(t *testing.T) {
	for message, want := range map[string]string{
		"the issue is closed: reopen it, or run with --pr=false":             "input pr",
		"a repository cannot set sandbox: move it to your own config.yaml":   "input settings",
		"provider.api_key_env names KEY, which is not set: export it":        "from a secret",
		"jest --config x --preset y failed":                                  "",
		"In Actions, comment /factory retry; elsewhere, gh factory resume x": "",
	} {
		got := Add(message)
		added, whole := strings.CutPrefix(got, message)
		if !whole || !strings.Contains(added, want) || (added == "") != (want == "") || Add(got) != got {
			t.Errorf("%q became %q", message, got)
		}
	}
}
