package role

import (
	"embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/controller/internal/markdown"
	"gh-factory/internal/plainjson"
	"gh-factory/runtime/agent"
)

//go:embed *.md *.tmpl
var prompts embed.FS

var parsedPrompts = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{"quote": markdown.Fence, "join": strings.Join, "json": plainjson.Line[*Study]}).ParseFS(prompts, "*")
})

// Request returns the conversation that ends in an A, without its model and tools.
func Request[A Artifact](brief Brief) (agent.Request, error) {
	var zero A
	request, err := fromTemplates(zero.Role(), brief)
	schema := agent.SchemaFor[A]()
	request.Artifact = &agent.Artifact{Schema: offered(schema, brief), Check: func(raw json.RawMessage) error {
		artifact, err := agent.Decode[A](schema, raw)
		if err != nil {
			return err
		}
		return artifact.check(brief)
	}}
	return request, err
}

// offered leaves out the fields that answer something which the brief does not have.
func offered(schema *jsonschema.Schema, brief Brief) *jsonschema.Schema {
	schema = schema.CloneSchemas()
	weakened := brief.Previous != nil && brief.Previous.Proof != nil && len(brief.Previous.Proof.Weakened) > 0
	for field, needed := range map[string]bool{"replies": len(brief.Feedback) > 0, "dispositions": len(brief.Findings) > 0, "justifications": weakened} {
		if !needed {
			delete(schema.Properties, field)
			schema.PropertyOrder = slices.DeleteFunc(slices.Clone(schema.PropertyOrder), func(name string) bool { return name == field })
		}
	}
	return schema
}

func fromTemplates(name string, brief Brief) (agent.Request, error) {
	templates, err := parsedPrompts()
	if err != nil {
		return agent.Request{}, err
	}
	// The system prompt takes no data, so its bytes never change and providers can cache it.
	var system, prompt strings.Builder
	if err := templates.ExecuteTemplate(&system, name+".md", nil); err != nil {
		return agent.Request{}, err
	}
	err = templates.ExecuteTemplate(&prompt, "brief for "+name, brief)
	var images []agent.Image
	for _, attachment := range brief.Attachments {
		if attachment.Data != nil {
			images = append(images, agent.Image{Name: attachment.Name, MediaType: attachment.MediaType, Data: attachment.Data})
		}
	}
	return agent.Request{
		Images: images, Role: name, System: strings.TrimSpace(system.String()), Prompt: strings.TrimSpace(prompt.String()), PlanMode: name == Planner && brief.ForPerson,
	}, err
}
