package role

import (
	"encoding/json"
	"strings"
	"testing"

	"gh-factory/controller/record"
)

// submissions maps each artifact to a part of the error that it earns, or to "" when it is valid.
type submissions map[string]string

func submit[A Artifact](t *testing.T, brief Brief, cases submissions) {
	t.Helper()
	request, err := Request[A](brief)
	if err != nil {
		t.Fatal(err)
	}
	for artifact, want := range cases {
		err := request.Artifact.Check(json.RawMessage(artifact))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", artifact, err, want)
		}
	}
}

func TestAssessment(t *testing.T) {
	const sized = `{"kind": "bug", "complexity": "L1", "risk": "R1", `
	submit[Assessment](t, fullBrief(), submissions{
		sized + `"decision": "accept", "summary": "s", "questions": null, "unknown": 1}`:          "",
		sized + `"decision": "ask", "summary": "s", "questions": ["Which?"]}`:                     "",
		sized + `"decision": "ask", "summary": "s"}`:                                              "questions needs at least one entry",
		sized + `"decision": "ask", "summary": "s", "questions": [" "]}`:                          "and no empty one",
		sized + `"decision": "decline", "summary": " "}`:                                          "summary must not be empty",
		sized + `"decision": "maybe", "summary": "s"}`:                                            "maybe",
		`{"kind": "bug", "complexity": "L4", "risk": "R1", "decision": "accept", "summary": "s"}`: "L4",
		`{"kind": "bug", "complexity": "L1", "decision": "accept", "summary": "s"}`:               "risk",
	})
}

func TestSpecification(t *testing.T) {
	submit[Specification](t, fullBrief(), submissions{
		`{"problem": "p", "acceptance_criteria": ["a"]}`: "",
		`{"problem": "p", "acceptance_criteria": []}`:    "acceptance_criteria needs",
		`{"problem": "", "acceptance_criteria": ["a"]}`:  "problem must not be empty",
	})
}

func TestResearch(t *testing.T) {
	submit[Research](t, fullBrief(), submissions{
		`{"findings": [], "uncertainty": "all"}`:               "",
		`{"findings": [{"claim": "c", "evidence": "a.go:1"}]}`: "",
		`{"findings": [{"claim": "c", "evidence": ""}]}`:       "findings[0].evidence must not be empty",
	})
}

func TestPlan(t *testing.T) {
	const plan = `{"summary": "s", "steps": ["one"], "test_strategy": "t", `
	submit[Plan](t, fullBrief(), submissions{
		plan + `"scope": [".", "src/", "app/[id]/page.ts", "a..b"]}`: "",
		plan + `"scope": []}`:                                      "scope needs",
		plan + `"scope": ["/etc"]}`:                                `scope "/etc"`,
		plan + `"scope": ["a/../.."]}`:                             `scope "a/../.."`,
		plan + `"scope": ["src/*.go"]}`:                            "without wildcards",
		plan + `"scope": ["a"], "risk": "high"}`:                   "high",
		plan + `"scope": ["a"], "dependencies": ["nonempty 1"]}`:   "",
		plan + `"scope": ["a"], "dependencies": ["None."]}`:        "give an empty list",
		plan + `"scope": ["a"], "dependencies": ["left-pad", ""]}`: "must name a package",
	})
}

func TestImplementation(t *testing.T) {
	submit[Implementation](t, fullBrief(), submissions{
		`{"outcome": "changed", "title": "t", "summary": "s"}`: "",
		`{"outcome": "changed", "summary": "s"}`:               "title must not be empty",
		`{"outcome": "blocked", "summary": "s"}`:               "",
		`{"outcome": "no_change_needed", "summary": ""}`:       "summary must not be empty",
	})
}

func TestTestReport(t *testing.T) {
	submit[TestReport](t, fullBrief(), submissions{
		`{"passed": true}`:  "",
		`{"passed": false}`: "findings must say what falls short",
		`{"passed": false, "findings": [{"category": "tests", "message": "m"}]}`: "",
		`{"passed": false, "findings": [{"category": "tests", "message": " "}]}`: "findings[0].message must not be empty",
	})
}

func TestFirstReview(t *testing.T) {
	brief := fullBrief()
	brief.Findings = nil
	submit[Review](t, brief, submissions{
		`{"approved": true}`:  "",
		`{"approved": false}`: "no blocking finding is open",
		`{"approved": true, "findings": [{"category": "tests", "message": "m"}]}`:                       "",
		`{"approved": true, "findings": [{"category": "tests", "message": "m", "blocking": true}]}`:     "a blocking finding is open: findings[0]",
		`{"approved": true, "findings": [{"category": "Security risk", "message": "m"}]}`:               "a blocking finding is open: findings[0]",
		`{"approved": true, "findings": [{"category": "security", "message": "m", "blocking": false}]}`: "",
		`{"approved": false, "findings": [{"category": "tests", "message": "m"}]}`:                      "",
		`{"approved": false, "findings": [{"category": "tests", "message": "m", "blocking": false}]}`:   "no blocking finding is open",
		`{"approved": false, "findings": [{"category": "tests", "message": ""}]}`:                       "message must not be empty",
		`{"approved": true, "dispositions": [{"id": "F1", "status": "fixed"}]}`:                         `"F1" is not an open finding`,
	})
}

func TestLaterReview(t *testing.T) {
	brief := fullBrief()
	brief.Findings = []record.Finding{{ID: "F1", FindingState: record.FindingState{Blocking: true}}, {ID: "F2"}}
	const adviceOpen = `"dispositions": [{"id": "F2", "status": "open"}, `
	submit[Review](t, brief, submissions{
		`{"approved": true, ` + adviceOpen + `{"id": "F1", "status": "fixed"}]}`:     "",
		`{"approved": true, ` + adviceOpen + `{"id": "F1", "status": "withdrawn"}]}`: "",
		`{"approved": false, ` + adviceOpen + `{"id": "F1", "status": "open"}]}`:     "",
		`{"approved": true, ` + adviceOpen + `{"id": "F1", "status": "open"}]}`:      "a blocking finding is open: F1",
		`{"approved": false, ` + adviceOpen + `{"id": "F1", "status": "fixed"}]}`:    "no blocking finding is open",
		`{"approved": true, ` + adviceOpen + `{"id": "F1", "status": "ignored"}]}`:   "ignored",
		`{"approved": true, ` + adviceOpen + `{"id": "F2", "status": "fixed"}]}`:     "listed twice",
		`{"approved": true, "dispositions": [{"id": "F1", "status": "fixed"}]}`:      "what became of F2",
	})
}
