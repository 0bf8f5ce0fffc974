package acp

import (
	"fmt"
	"strings"
	"testing"

	"gh-factory/runtime/internal/agenttest"
)

func TestMasksAreSeenInLongAndInFailedResults(t *testing.T) {
	_, subject := newRig(t).withProvider().start(t)
	long := strings.Repeat("a line\n", 4500) + "long pwd=$(pwd)"
	script := fmt.Sprintf(`tester: [view: {text: %q}, view: {text: "real ******", fail: true}, view: {text: "failed pwd=x", fail: true}, view: {text: next}, submit: {verdict: ok}]`, long)
	o := subject.Play(t.Context(), t, script, agenttest.TesterRequest())
	if o.Err != nil {
		t.Fatal(o.Err)
	}
	if got, want := agenttest.LastText(o.Sent[4]), ": `long ******`, `failed ******`]\nnext"; !strings.HasSuffix(got, want) {
		t.Errorf("the model was told %q, want %q", got, want)
	}
}
