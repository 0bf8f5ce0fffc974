package mask

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
)

// Whatever is hidden, and wherever, an edit that quotes it gets it back, and a copy is refused.
func TestAnyHiddenTextIsLearned(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "é", " ", "(", ")", "\"", "\n", "*", "=", "$", "\\"}
	for range 500 {
		var text, shown string
		for i := range 1 + random.IntN(4) {
			hidden := "h"
			for range random.IntN(8) {
				hidden += pieces[random.IntN(len(pieces))]
			}
			word, after := "key"+string(rune('a'+i))+" ", pieces[random.IntN(len(pieces))]
			text, shown = text+word+hidden+after, shown+word+asterisks+after
		}
		text, shown = text+"end", shown+"end"
		_, w := Watch(agent.Request{})
		w.observe(agent.Event{Kind: agent.EventToolResult, Text: text})
		w.Shown(shown)
		got, err := w.guard.Restore(text, Edit{shown, "new\n" + shown})
		if want := (Edit{text, "new\n" + text}); err != nil || got != want {
			t.Fatalf("%q, shown as %q: got %q (%v)", text, shown, got, err)
		}
		if w.guard.Check(text, got.New) != nil || w.guard.Check(text, shown) == nil {
			t.Fatalf("%q, shown as %q, is misjudged", text, shown)
		}
	}
}

func FuzzAlign(f *testing.F) {
	f.Add("a pwd=x b\npwd=y", "a ****** b\n******")
	f.Add("***pwd=x [literal:******]", "********* [literal:******]")
	f.Fuzz(func(t *testing.T, text, shown string) {
		_, w := Watch(agent.Request{})
		places := w.guard.places(shown)
		if align(text, shown, places) {
			rebuilt, next := "", 0
			for _, p := range places {
				rebuilt, next = rebuilt+shown[next:p.start]+p.hides, p.end
			}
			if rebuilt += shown[next:]; rebuilt != text {
				t.Errorf("rebuilt %q", rebuilt)
			}
		}
		w.guard.learn(places)
		if edit, _ := w.guard.Restore(text, Edit{shown, shown}); edit.Old != shown && !strings.Contains(text, edit.Old) {
			t.Errorf("%q is not in the text", edit.Old)
		}
		if got := w.guard.Unescape(shown); (got != shown) != w.guard.HasEscape(shown) {
			t.Errorf("unescaped to %q", got)
		}
	})
}

func TestResultsOfOneTurnAreToldApart(t *testing.T) {
	_, w := Watch(agent.Request{})
	for _, text := range []string{"1. a pwd=x", "1. a ******", "1. b pwd=y"} {
		w.observe(agent.Event{Kind: agent.EventToolResult, Text: text})
	}
	w.Shown("1. a ******")
	if err := w.guard.Check("", asterisks); err != nil {
		t.Errorf("real asterisks were taken for a mask: %v", err)
	}
	w.Shown("1. b ******")
	if got, _ := w.guard.Restore("b pwd=y", Edit{"b ******", "c ******"}); got.New != "c pwd=y" {
		t.Errorf("got %q", got)
	}
}

func TestAResultThatWasChangedInOtherWaysStillCounts(t *testing.T) {
	_, w := Watch(agent.Request{})
	w.observe(agent.Event{Kind: agent.EventToolResult, Text: "a pwd=x and a long end"})
	w.Shown("a ****** and [cut]")
	if w.guard.Check("", "a ******") == nil {
		t.Error("a copy was let through")
	}
}

func TestTheModelIsToldOnce(t *testing.T) {
	view := agent.Tool{Name: "view", Call: func(context.Context, json.RawMessage) (string, error) { return "text", nil }}
	req, w := Watch(agent.Request{Tools: []agent.Tool{view}})
	if strings.TrimSpace(req.System) != readingRule {
		t.Errorf("a role that only reads is told %q", req.System)
	}
	for _, want := range []string{"[In an earlier result, ****** was a mask over text that the files still hold: `a ******`]\ntext", "text"} {
		w.observe(agent.Event{Kind: agent.EventToolResult, Text: "a pwd=x"})
		w.Shown("a ******")
		if got, _ := req.Tools[0].Call(t.Context(), nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnArtifactThatQuotesAMaskIsSentBackOnce(t *testing.T) {
	watch := func(prompt string) (agent.Request, *Watcher) {
		req, w := Watch(agent.Request{Prompt: prompt, Tools: []agent.Tool{{}}, Artifact: &agent.Artifact{Check: func(json.RawMessage) error { return nil }}})
		w.Shown("send(******)")
		return req, w
	}
	copied, wanted := json.RawMessage(`"Call send(******)"`), json.RawMessage(`"Print ****** instead"`)
	req, w := watch("Fix it.")
	if req.Artifact.Check(copied) == nil || req.Artifact.Check(wanted) == nil {
		t.Error("a mask was accepted")
	}
	escaped := json.RawMessage(`"Print [literal:******] instead"`)
	if got := w.Unescaped(agent.Result{Artifact: escaped}).Artifact; req.Artifact.Check(escaped) != nil || string(got) != string(wanted) {
		t.Errorf("the escape gave %s", got)
	}
	if w.observe(agent.Event{Kind: agent.EventCorrection}); req.Artifact.Check(copied) != nil {
		t.Error("it was sent back again")
	}
	if req, _ = watch("Show passwords as ******."); req.Artifact.Check(copied) == nil || req.Artifact.Check(wanted) != nil {
		t.Error("a task about asterisks is misjudged")
	}
}
