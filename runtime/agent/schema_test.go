package agent

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type sample struct {
	Kind   string         `json:"kind"`
	Lines  []int          `json:"lines,omitempty"`
	Counts map[string]int `json:"counts,omitempty"`
	Inner  *struct {
		Note string `json:"note,omitempty"`
	} `json:"inner,omitempty"`
}

func (sample) Shape(schema *jsonschema.Schema) { schema.Properties["kind"].Enum = []any{"a", "b"} }

func TestToolValidatesItsArguments(t *testing.T) {
	tool := NewTool("t", "", func(_ context.Context, s sample) (string, error) { return s.Kind, nil })
	for args, problem := range map[string]string{
		`{"kind": "a"}`: "",
		`{"kind": "a", "lines": null, "inner": {"note": null, "extra": 1}, "extra": 1}`: "",
		`{"kind": null}`:                      "kind",
		`{"kind": "c"}`:                       "enum",
		`{"kind": "a", "lines": ["1"]}`:       "lines",
		`{"kind": "a", "counts": {"x": "y"}}`: "counts",
		`[]`:                                  "object",
		`{"kind"`:                             "invalid arguments",
	} {
		text, err := tool.Call(t.Context(), []byte(args))
		if problem == "" && (err != nil || text != "a") || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%s: got %q, %v", args, text, err)
		}
	}
}

func TestSchemaSuitsEveryProvider(t *testing.T) {
	text, err := json.Marshal(SchemaFor[sample]())
	if err != nil || strings.Contains(string(text), "null") || strings.Contains(string(text), "false") || !strings.Contains(string(text), `"additionalProperties":{"type":"integer"}`) {
		t.Errorf("got %s, %v", text, err)
	}
}
