package fake

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox"
)

const markerFile = "FACTORY_REHEARSAL.md"

func request(t *testing.T, role, root string) agent.Request {
	t.Helper()
	tools, err := toolbox.Open(toolbox.Options{
		Root:  root,
		Files: func(context.Context) ([]string, error) { return []string{markerFile}, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tools.Close() })
	return agent.Request{
		Role:     role,
		Tools:    append(tools.ReadTools(), tools.WriteTools()...),
		Artifact: &agent.Artifact{Check: func(json.RawMessage) error { return nil }},
	}
}

func TestReplayGoesOnAfterAFailureAndStopsAtSubmit(t *testing.T) {
	script := parse(t, "tester:\n  - view: {path: missing}\n  - say: {text: Hm.}\n  - submit: {passed: true}\n  - say: {text: Late.}\n")
	req := request(t, "tester", t.TempDir())
	var events []agent.EventKind
	failures := 0
	req.Observe = func(event agent.Event) error {
		events = append(events, event.Kind)
		if event.Failed {
			failures++
		}
		return nil
	}
	result, err := New(script).Run(t.Context(), req)
	if err != nil || string(result.Artifact) != `{"passed":true}` || result.Text != "Hm." || result.Usage.ModelCalls != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
	want := []agent.EventKind{"tool_call", "tool_result", "message", "correction", "tool_call", "tool_result"}
	if !slices.Equal(events, want) || failures != 1 {
		t.Errorf("events %v with %d failures", events, failures)
	}
}

func TestARefusedArtifactBlamesTheScriptAndSaysWhy(t *testing.T) {
	req := request(t, "reviewer", t.TempDir())
	req.Choice.Model = "gpt-5.5"
	req.Artifact.Check = func(json.RawMessage) error { return errors.New("W1 is not justified") }
	_, err := New(Script{}).Run(t.Context(), req)
	const want = "the script gave no valid artifact after 2 corrections (W1 is not justified): correct the reviewer's steps, and resume with --script"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestEveryRoleHasADefault(t *testing.T) {
	for _, role := range []string{"triage", "refiner", "researcher", "planner", "implementer", "tester", "reviewer"} {
		result, err := New(Script{}).Run(t.Context(), request(t, role, t.TempDir()))
		if err != nil || !json.Valid(result.Artifact) || len(result.Corrections) > 0 {
			t.Errorf("%s: got %+v, %v", role, result, err)
		}
	}
}

func TestEachRehearsalChangesTheMarkerFile(t *testing.T) {
	root := t.TempDir()
	for _, want := range []string{"# Factory rehearsal 1\n", "# Factory rehearsal 2\n", "# Factory rehearsal 3\n"} {
		if _, err := New(Script{}).Run(t.Context(), request(t, "implementer", root)); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join(root, markerFile)); !strings.HasPrefix(string(got), want) {
			t.Fatalf("got %q, want it to start with %q", got, want)
		}
	}
}
