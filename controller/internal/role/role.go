// Package role defines the agents: for each, its prompt, the part of the brief
// that it sees, and the artifact that it owes.
package role

import (
	"embed"
	"encoding/json"
	"strings"
	"text/template"

	"gh-factory/controller/internal/markdown"
	"gh-factory/runtime/agent"
)

// The roles' names.
const (
	Triage      = "triage"
	Refiner     = "refiner"
	Researcher  = "researcher"
	Planner     = "planner"
	Implementer = "implementer"
	Tester      = "tester"
	Reviewer    = "reviewer"
	// Polisher is the implementer in its polish pass.
	Polisher        = "polisher"
	SkillResearcher = "skill_researcher"
	ProjectPlanner  = "project_planner"
	Explainer       = "explainer"
)

// Writes reports whether a role may write files and run commands.
func Writes(role string) bool { return role == Implementer || role == Polisher }

//go:embed prompts
var prompts embed.FS

// Artifact is what a role hands in.
type Artifact interface {
	// Role names the role that owes it.
	Role() string
	// check finds what a schema cannot: contradictions within the artifact, or with the brief.
	check(Brief) error
}

func asJSON(study *Study) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(study)
	return text.String(), err
}

// Request returns the conversation that ends in an A, without its model and tools.
func Request[A Artifact](brief Brief) (agent.Request, error) {
	var zero A
	request, err := Conversation(zero.Role(), brief)
	schema := agent.SchemaFor[A]()
	request.Artifact = &agent.Artifact{Schema: schema, Check: func(raw json.RawMessage) error {
		artifact, err := agent.Decode[A](schema, raw)
		if err != nil {
			return err
		}
		return artifact.check(brief)
	}}
	return request, err
}

// Conversation returns one that ends in the model's words.
func Conversation(name string, brief Brief) (agent.Request, error) {
	templates, err := template.New("").Funcs(template.FuncMap{"quote": markdown.Fence, "join": strings.Join, "json": asJSON}).ParseFS(prompts, "prompts/*")
	if err != nil {
		return agent.Request{}, err
	}
	// The system prompt takes no data, so its bytes never change and providers can cache it.
	var system, prompt strings.Builder
	if err := templates.ExecuteTemplate(&system, name+".md", nil); err != nil {
		return agent.Request{}, err
	}
	err = templates.ExecuteTemplate(&prompt, "brief for "+name, brief)
	return agent.Request{
		Role: name, System: strings.TrimSpace(system.String()), Prompt: strings.TrimSpace(prompt.String()), PlanMode: name == Planner && brief.ForPerson,
	}, err
}
