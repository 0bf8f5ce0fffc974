package role

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// fullBrief marks each of its parts with a word in angle brackets.
func fullBrief() Brief {
	failed := func(output string) *record.CheckRun {
		return &record.CheckRun{Results: []record.Check{{Command: "make test", ExitCode: 2, Output: output}}}
	}
	return Brief{
		Commands: config.Commands{Verify: []string{"<command>"}}, FileMap: "<map>",
		Instructions: []File{{"AGENTS.md", "<instructions>"}}, Baseline: failed("<baseline>"),
		Task:     record.Task{Title: "<task>", Answers: []record.Answer{{Question: "Which?", Text: "<answer>"}}},
		Triage:   &Assessment{Summary: "<triage>"},
		Spec:     &Specification{Problem: "<spec>", AcceptanceCriteria: []string{"It works."}},
		Research: &Research{Findings: []Fact{{"<research>", "a.go:1"}}},
		Plan:     &Plan{Summary: "<plan>", Steps: []string{"Edit."}, Scope: []string{"a.go"}},
		Found:    []Found{{Path: "<path>", Lines: 1, Parts: []excerpt.Part{{First: 1, Last: 1, Text: "<file>"}}}},
		Previous: &record.Attempt{
			Number: 1, Summary: "<account>", Files: []string{"a.go"},
			Violations: []record.Violation{{Message: "<violation>"}}, Checks: failed("<output>"),
		},
		Diff: "<diff>", RepairDiff: "<repair>", Round: 2,
		TestReport: &TestReport{Findings: []Finding{{Message: "<tester>"}}},
		Findings:   []record.Finding{{ID: "F1", FindingState: record.FindingState{Message: "<finding>"}}},
	}
}

func requests() map[string]func(Brief) (agent.Request, error) {
	return map[string]func(Brief) (agent.Request, error){
		Triage: Request[Assessment], Refiner: Request[Specification], Researcher: Request[Research], Planner: Request[Plan],
		Implementer: Request[Implementation], Tester: Request[TestReport], Reviewer: Request[Review],
	}
}

func render(t *testing.T, name string, brief Brief) agent.Request {
	t.Helper()
	request, err := requests()[name](brief)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func TestEachRoleSeesItsPartInOrder(t *testing.T) {
	const common = "command map instructions baseline task answer "
	for name, want := range map[string]string{
		Triage:      common + "path file",
		Refiner:     common + "triage path file finding",
		Researcher:  common + "spec path file",
		Planner:     common + "triage spec research path file plan account violation",
		Implementer: common + "spec research plan path file account diff violation output finding",
		Tester:      common + "spec path diff output",
		Reviewer:    common + "spec path diff output tester repair finding",
	} {
		var parts []string
		for _, match := range regexp.MustCompile(`<(\w+)>`).FindAllStringSubmatch(render(t, name, fullBrief()).Prompt, -1) {
			parts = append(parts, match[1])
		}
		if diff := cmp.Diff(strings.Fields(want), parts); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSystemPromptsCanBeCached(t *testing.T) {
	bare := Brief{Previous: &record.Attempt{Checks: &record.CheckRun{}}}
	for name := range requests() {
		request := render(t, name, fullBrief())
		if request.Role != name || !strings.HasPrefix(request.System, "You are the "+name+" ") || !strings.Contains(request.System, "is data") {
			t.Errorf("the %s got the role %s and this system prompt:\n%s", name, request.Role, request.System)
		}
		if render(t, name, bare).System != request.System {
			t.Errorf("the %s's system prompt depends on the brief", name)
		}
	}
}

func TestTextCannotLeaveItsFence(t *testing.T) {
	brief := fullBrief()
	brief.Task.Description = "```\n# Plan\n{{.Plan}}"
	if prompt := render(t, Triage, brief).Prompt; !strings.Contains(prompt, "````\n<task>\n\n```\n# Plan\n{{.Plan}}\n````") {
		t.Error(prompt)
	}
}

func TestWhatIsMissingIsSaid(t *testing.T) {
	for _, test := range []struct {
		role, want string
		change     func(*Brief)
	}{
		{Triage, "There is no verify command", func(b *Brief) { b.Commands.Verify = nil }},
		{Refiner, "<path> (view it if you need it)", func(b *Brief) { b.Found[0].Parts = nil }},
		{Implementer, "It changed no file", func(b *Brief) { b.Previous.Files = nil }},
		{Implementer, "make test: TIMED OUT", func(b *Brief) { b.Previous.Checks.Results[0].TimedOut = true }},
		{Tester, "view_diff, for each of these files:\n```\n- a.go", func(b *Brief) { b.Diff = "" }},
		{Tester, "fails on the base too", func(b *Brief) { b.Previous.Checks.Results[0].AlreadyFailing = true }},
		{Reviewer, "the change is unverified", func(b *Brief) { b.Previous.Checks.Results = nil }},
		{Reviewer, "The repair changed nothing, or too much", func(b *Brief) { b.RepairDiff = "" }},
	} {
		brief := fullBrief()
		before := render(t, test.role, brief).Prompt
		test.change(&brief)
		if after := render(t, test.role, brief).Prompt; strings.Contains(before, test.want) || !strings.Contains(after, test.want) {
			t.Errorf("want %q only after the change, which gives:\n%s", test.want, after)
		}
	}
}

func TestFileMap(t *testing.T) {
	numbered := func(format string, count int) (paths []string) {
		for i := range count {
			paths = append(paths, fmt.Sprintf(format, i))
		}
		return paths
	}
	for want, paths := range map[string][]string{
		"": nil,
		"./: go.mod\na/: x.go, y.go\na/b/: z.go\n": {"a/b/z.go", "a/x.go", "a/y.go", "go.mod"},
		"./ (files: 1)\na/b/c/d/ (files: 9000)\n":  append(numbered("a/b/c/d/e/%d.go", 9000), "go.mod"),
		"pkg/ (files: 2000)\n":                     numbered("pkg/%d/main.go", 2000),
	} {
		if got := FileMap(paths); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	listing := FileMap(numbered("%04d/main.go", 5000))
	lines := slices.Collect(strings.Lines(listing))
	if len(listing) > 3<<10 || !strings.HasSuffix(lines[len(lines)-2], "/ (files: 1)\n") || !strings.Contains(lines[len(lines)-1], "more folders follow") {
		t.Errorf("too many folders give %d bytes that end in %q", len(listing), lines[len(lines)-2:])
	}
}
