package ask

import (
	"encoding/json"
	"fmt"
	"strings"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/record"
)

// account is a run's metadata and artifacts. It leaves out all that the controller copied from
// source: patches, the output of commands, and the messages of tests.
type account struct {
	Title       string               `json:"title"`
	Description string               `json:"description"`
	Answers     []record.Answer      `json:"answers,omitempty"`
	Notes       []string             `json:"notes,omitempty"`
	State       record.State         `json:"state"`
	Stage       record.State         `json:"stage"`
	Reason      string               `json:"reason"`
	Usage       string               `json:"usage"`
	Roles       []roleAccount        `json:"roles"`
	EditedPlan  json.RawMessage      `json:"edited_plan,omitempty"`
	Attempts    []attemptAccount     `json:"attempts"`
	Findings    []string             `json:"findings"`
	Tasks       []record.ProjectTask `json:"tasks,omitempty"`
	PullRequest *record.PullRequest  `json:"pull_request,omitempty"`
}

type roleAccount struct {
	Role     string                  `json:"role"`
	Model    string                  `json:"model"`
	Status   record.InvocationStatus `json:"status"`
	Usage    string                  `json:"usage"`
	Artifact json.RawMessage         `json:"artifact"`
}

type attemptAccount struct {
	Status record.AttemptStatus `json:"status"`
	Files  []string             `json:"files"`
	// Measured is what the gates, the checks and the proof came to.
	Measured []string `json:"measured"`
}

func accountOf(run *record.Run) account {
	task := run.Task
	a := account{
		Title: task.Title, Description: task.Description, Answers: task.Answers, Notes: task.Notes, State: run.State, Stage: run.Stage,
		Usage: run.DescribeUsage(), PullRequest: run.PullRequest,
	}
	// A failure's later lines are a command's output, and a project repeats those of its tasks.
	if a.Reason = run.Reason; run.State == record.Failed || run.Hold != nil && run.Hold.Cause == record.CauseTasks {
		a.Reason, _, _ = strings.Cut(run.Reason, "\n")
	}
	if run.Project != nil {
		for _, task := range run.Project.Tasks {
			task.Reason, _, _ = strings.Cut(task.Reason, "\n")
			a.Tasks = append(a.Tasks, task)
		}
	}
	if run.Planning != nil {
		a.EditedPlan = run.Planning.Plan
	}
	for _, i := range run.Invocations {
		a.Roles = append(a.Roles, roleAccount{i.Role, i.Model, i.Status, record.DescribeUsage(i.Usage), i.Artifact})
	}
	for _, attempt := range run.Attempts {
		a.Attempts = append(a.Attempts, attemptAccount{attempt.Status, attempt.Files, measuredOf(attempt)})
	}
	for _, f := range run.Findings {
		a.Findings = append(a.Findings, fmt.Sprintf("%s is %s: %s %s %s", f.ID, f.Status, f.Place(), f.Message, f.Note))
	}
	return a
}

func measuredOf(attempt record.Attempt) (facts []string) {
	for _, violation := range attempt.Violations {
		facts = append(facts, violation.Message)
	}
	if attempt.Checks != nil {
		for _, check := range attempt.Checks.Results {
			facts = append(facts, strings.Join(append([]string{check.Command + ": " + check.Outcome()}, check.NewFailures...), "; "))
		}
	}
	if attempt.Proof != nil {
		facts = append(facts, pipeline.DescribeProof(attempt.Proof))
		for _, concern := range attempt.Proof.Concerns {
			facts = append(facts, concern.String())
		}
		for _, weakening := range attempt.Proof.Weakened {
			facts = append(facts, weakening.What()+": "+weakening.Subject)
		}
	}
	return facts
}
