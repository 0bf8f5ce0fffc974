package role

import "github.com/google/jsonschema-go/jsonschema"

// Polisher is the implementer in its polish pass.
const Polisher = "polisher"

// Polishing is the artifact of the implementer's polish pass.
type Polishing struct{ Implementation }

// Role implements Artifact.
func (Polishing) Role() string { return Polisher }

// Shape implements agent.Shaper.
func (p Polishing) Shape(s *jsonschema.Schema) {
	p.Implementation.Shape(s)
	delete(s.Properties, "replies")
}
