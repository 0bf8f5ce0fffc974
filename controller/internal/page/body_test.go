package page

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

func factsWith(failingChecks int, criterion string) Facts {
	checks := &record.CheckRun{}
	for i := range failingChecks {
		checks.Results = append(checks.Results, record.Check{
			Phase: record.PhaseVerify, Command: fmt.Sprint("make test", i), AlreadyFailing: true, Output: "the log says " + strings.Repeat("é", 8000),
		})
	}
	spec := &role.Specification{Problem: "It is wrong."}
	for range 100 {
		spec.AcceptanceCriteria = append(spec.AcceptanceCriteria, criterion)
	}
	return Facts{Spec: spec, Run: &record.Run{
		Tree: "t", Task: record.Task{Issue: &record.Issue{Repository: "github.com/acme/tracker", Number: 7}},
		Publishing: &record.Publishing{Repository: "github.com/acme/widgets"},
		Attempts:   []record.Attempt{{Tree: "t", Patch: "p", Summary: "Fix it.", Checks: checks, Review: &record.Verdict{Approved: true}}},
	}}
}

func TestALongBodyLosesItsLogsFirst(t *testing.T) {
	const template = "## Checklist"
	for name, test := range map[string]struct {
		facts       Facts
		frame       string
		has, hasNot string
	}{
		"all fits":       {factsWith(7, "Works."), template, "the log says", "more\n"},
		"logs go":        {factsWith(9, "Works."), template, strings.Repeat("- Works.\n", 100), "the log says"},
		"lists shorten":  {factsWith(1, strings.Repeat("*", 3000)), template, template, "the log says"},
		"the frame goes": {factsWith(1, "Works."), template + strings.Repeat("\nline", 20000), "Fix it.", template},
	} {
		body, err := Body(test.facts, test.frame)
		if err != nil || utf8.RuneCountInString(body) > maxCharacters || strings.Contains(body, test.hasNot) {
			t.Errorf("%s: %v, %d characters, %q is there: %t", name, err, utf8.RuneCountInString(body), test.hasNot, strings.Contains(body, test.hasNot))
		}
		for _, want := range []string{test.has, "\nCloses acme/tracker#7\n", "**Approved**"} {
			if !strings.Contains(body, want) {
				t.Errorf("%s: %.40q is missing", name, want)
			}
		}
	}
}

func TestABodyThatWasEditedInABrowserIsUpdatedInPlace(t *testing.T) {
	first, _ := Body(factsWith(1, "Old."), "Summary\n---\nKeep this.")
	want, _ := Body(factsWith(1, "New."), "Summary\n---\nKeep this.")
	got, err := Body(factsWith(1, "New."), strings.ReplaceAll(first, "\n", "\r\n"))
	if err != nil || got != want || !strings.HasPrefix(got, "Summary\n---\n\n<!-- gh-factory:summary") {
		t.Errorf("%v:\n%.300s", err, got)
	}
}

func TestFindTemplate(t *testing.T) {
	for want, files := range map[string][]string{
		".github/Pull_Request_Template.md": {"pull_request_template.md", ".github/PULL_REQUEST_TEMPLATE", ".github/Pull_Request_Template.md"},
		"docs/pull_request_template.txt":   {"README.md", "docs/pull_request_template.txt"},
		"":                                 {"src/pull_request_template.md"},
	} {
		if got := FindTemplate(files); got != want {
			t.Errorf("FindTemplate(%q) = %q", files, got)
		}
	}
}
