// Package role defines the agents: for each, its prompt, the part of the brief
// that it sees, and the artifact that it owes.
package role

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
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

// roles is the table of those that hand in an artifact, each with the key of its model. Those without one take the implementer's ladder.
func roles() []row {
	return []row{
		handsIn[Assessment]("triage"),
		handsIn[Specification]("refiner"),
		handsIn[Research]("researcher"),
		handsIn[Plan]("planner"),
		handsIn[Implementation](""),
		handsIn[Polishing](""),
		handsIn[TestReport]("tester"),
		handsIn[Review]("reviewer"),
		handsIn[Breakdown]("planner"),
		handsIn[Guidance]("researcher"),
	}
}

type row struct {
	name, model string
	request     func(Brief) (agent.Request, error)
	decode      func(json.RawMessage) error
}

func handsIn[A Artifact](model string) row {
	var zero A
	return row{zero.Role(), model, Request[A], func(raw json.RawMessage) error { return json.Unmarshal(raw, new(A)) }}
}

// rowOf gives a role that is not in the table a conversation that ends in the model's words.
func rowOf(name string) row {
	for _, r := range roles() {
		if r.name == name {
			return r
		}
	}
	return row{request: func(brief Brief) (agent.Request, error) { return conversation(name, brief) }}
}

// CheckArtifacts names each of a run's artifacts that is damaged.
func CheckArtifacts(run *record.Run) (problems error) {
	for _, r := range roles() {
		if raw := run.Artifact(r.name); raw != nil {
			if err := r.decode(raw); err != nil {
				problems = errors.Join(problems, fmt.Errorf("the %s's result in run %s is damaged: %w", r.name, run.ID, err))
			}
		}
	}
	return problems
}

// Latest is the last A that its role handed in, or what stands in for it. It is nil until there is any.
func Latest[A Artifact](run *record.Run) (artifact *A) {
	var zero A
	_ = json.Unmarshal(run.Artifact(zero.Role()), &artifact) // A damaged one stops a run as it is taken up.
	return artifact
}

// Artifacts are those that many stages read. Any other is to be had from Latest.
type Artifacts struct {
	Triage         *Assessment
	Spec           *Specification
	Research       *Research
	Plan           *Plan
	Implementation *Implementation
	TestReport     *TestReport
	Breakdown      *Breakdown
}

// Of gives the latest of each.
func Of(run *record.Run) Artifacts {
	return Artifacts{
		Triage: Latest[Assessment](run), Spec: Latest[Specification](run), Research: Latest[Research](run), Plan: Latest[Plan](run),
		Implementation: Latest[Implementation](run), TestReport: Latest[TestReport](run), Breakdown: Latest[Breakdown](run),
	}
}

// StandIns encodes artifacts that no role wrote, by role.
func StandIns(artifacts ...Artifact) map[string]json.RawMessage {
	encoded := map[string]json.RawMessage{}
	for _, artifact := range artifacts {
		encoded[artifact.Role()], _ = json.Marshal(artifact) // They hold only text, numbers and lists.
	}
	return encoded
}

// ModelOf is zero for a role that has no model of its own.
func ModelOf(name string, models config.Models) (model config.Model) {
	if own, err := models.Role(rowOf(name).model); err == nil {
		model = *own
	}
	return model
}

// RequestFor returns a role's conversation, without its model and tools.
func RequestFor(name string, brief Brief) (agent.Request, error) { return rowOf(name).request(brief) }

// Writes reports whether a role may write files and run commands.
func Writes(role string) bool { return Authors(role) || role == Tester }

// Authors reports whether what a role writes becomes the change.
func Authors(role string) bool { return role == Implementer || role == Polisher }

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
	request, err := conversation(zero.Role(), brief)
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

func conversation(name string, brief Brief) (agent.Request, error) {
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
