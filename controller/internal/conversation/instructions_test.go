package conversation

import (
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/role"
)

func TestWhereInstructionsApply(t *testing.T) {
	paths := []string{"api/a.go", "web/src/b.ts"}
	for _, c := range []struct {
		matter, role, place string
		want                bool
	}{
		{`applyTo: "**/*.go"`, role.Planner, "api", true},
		{`applyTo: **/*.go`, role.Planner, "api/new.go", true},
		{`applyTo: "**/*.go"`, role.Planner, "web", false},
		{`applyTo: "**/*.go"`, role.Planner, ".", false},
		{`applyto: 'api/**, **/*.{ts,tsx}'`, role.Planner, "web", true},
		{"applyTo:\n  - api/**\n  - web/**\ndescription: x", role.Planner, "web", true},
		{`applyTo: ["api/**", "web/**"]`, role.Planner, "web", true},
		{"applyTo: >-\n  web/", role.Planner, "web", true},
		{"applyTo: [\n  'web/**'\n]", role.Planner, "web", true},
		{"applyTo: '**/*.py' # not ** everything", role.Planner, "web", false},
		{`applyTo: "*"`, role.Triage, ".", true},
		{"applyTo: '**'\nexcludeAgent: code-review", role.Reviewer, "api", false},
		{"applyTo: '**'\nexcludeAgent: code-review", role.Implementer, "api", true},
		{"applyTo: '**'\nexcludeAgent: coding-agent", role.Implementer, "api", false},
		{"description: x", role.Planner, "api", false},
	} {
		scope, body := readFrontMatter("\n---\n" + c.matter + "\n---\nBe brief.")
		if got := scope.applies(c.role, paths, []string{c.place}); got != c.want || body != "Be brief." {
			t.Errorf("%q for the %s in %s: got %t, and %q", c.matter, c.role, c.place, got, body)
		}
	}
}

func TestNestedInstructionsComeOutermostFirst(t *testing.T) {
	got := instructionFiles([]string{"api/v1/CLAUDE.md", "api/agents.md", "apix/AGENTS.md", "web/AGENTS.md", "CLAUDE.md"}, []string{"api/v1/a.go"})
	if !slices.Equal(got, []string{"CLAUDE.md", "api/agents.md", "api/v1/CLAUDE.md"}) {
		t.Error(got)
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\napplyTo: '**/*.{a,b}'\n---\nText")
	f.Fuzz(func(t *testing.T, text string) {
		scope, body := readFrontMatter(text)
		if scope.applies(role.Planner, nil, []string{"a"}); !strings.HasSuffix(text, body) {
			t.Errorf("the body is %q", body)
		}
	})
}
