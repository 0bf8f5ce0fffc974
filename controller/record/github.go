package record

import (
	"encoding/json"
	"slices"

	"gh-factory/runtime/agent"
)

// Issue is where a task came from.
type Issue struct {
	// Repository is HOST/OWNER/REPO.
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	URL        string `json:"url"`
	// Asked are the questions that earlier runs put on it.
	Asked []string `json:"asked,omitempty"`
}

// Publishing is where a run's change goes, and how far it has come.
type Publishing struct {
	// Repository gets the pull request, and PushRepository the branch. Both are HOST/OWNER/REPO.
	Repository     string `json:"repository"`
	PushRepository string `json:"push_repository"`
	BaseBranch     string `json:"base_branch"`
	// Task names the ledger, refs/factory/TASK.
	Task   string `json:"task"`
	Branch string `json:"branch"`
	// Head is the branch's commit that the candidate builds on. It is empty while there is no branch.
	Head string `json:"head"`
	// Commits are those that the run made. Each is saved before it is pushed.
	Commits []string `json:"commits"`
	// Revision is set on a run that revises another's pull request.
	Revision bool `json:"revision"`
	// Inherited are the artifacts, by role, that a revision takes from the ledger.
	Inherited map[string]json.RawMessage `json:"inherited,omitempty"`
	// Earlier is what the task's other runs used. It counts against this run's limits.
	Earlier   Tally `json:"earlier"`
	CIRepairs int   `json:"ci_repairs"`
	// Mended (fixed) are the commands that failed on the base and passed on the reviewed change. They may not fail again.
	Mended []string `json:"mended,omitempty"`
	// Feedback is what the next commit has to answer.
	Feedback []Feedback `json:"feedback"`
	// Upload is the digest of the upload that this copy came from, until the copy has claimed its task.
	Upload string `json:"upload,omitempty"`
	// WaitedSeconds is the part of the run's time that went to GitHub and CI, which the budget leaves out.
	WaitedSeconds float64 `json:"waited_seconds"`
}

// Tally is what runs have used.
type Tally struct {
	Attempts  int `json:"attempts"`
	CIRepairs int `json:"ci_repairs"`
	// Tokens and NanoAIU are all that is known to have been spent, even where Usage has become unknown.
	// A cost in dollars counts here too, at one cent for a credit.
	Tokens  int64       `json:"tokens"`
	NanoAIU int64       `json:"nano_aiu"`
	Minutes float64     `json:"minutes"`
	Usage   agent.Usage `json:"usage"`
	// Models are each "ROLE MODEL".
	Models []string `json:"models,omitempty"`
}

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally {
	sum := Tally{
		t.Attempts + other.Attempts, t.CIRepairs + other.CIRepairs, t.Tokens + other.Tokens, t.NanoAIU + other.NanoAIU,
		t.Minutes + other.Minutes, t.Usage.Plus(other.Usage), nil,
	}
	for _, model := range slices.Concat(t.Models, other.Models) {
		if !slices.Contains(sum.Models, model) {
			sum.Models = append(sum.Models, model)
		}
	}
	return sum
}

// Feedback is a failed check of CI, or what a writer asked for in a review.
type Feedback struct {
	ID string `json:"id"`
	// Check is empty for a review's.
	Check string `json:"check,omitempty"`
	Path  string `json:"path,omitempty"`
	Line  int    `json:"line,omitempty"`
	// Text is the log's relevant lines, or the comments.
	Text string `json:"text"`
	URL  string `json:"url"`
	// Thread and Comment are GitHub's ids of the thread, if any, and of what is to be answered.
	Thread  int64 `json:"thread,omitempty"`
	Comment int64 `json:"comment,omitempty"`
}

// Place is path:line, as far as they are known.
func (f Feedback) Place() string { return FindingState{Path: f.Path, Line: f.Line}.Place() }

// PullRequest is the run's pull request.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Draft  bool   `json:"draft"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// Head is the commit that the run published, and Tree its tree as GitHub reports it. Both are empty before that.
	Head string `json:"head"`
	Tree string `json:"tree"`
	// CI is about Head, and nil until it has been watched.
	CI *CIResult `json:"ci"`
	// Repaired is the last commit whose failure went to the implementer.
	Repaired string `json:"repaired,omitempty"`
}

// CIOutcome is what a commit's CI came to.
type CIOutcome string

// The outcomes of CI. Only CIGreen is green.
const (
	CIGreen            CIOutcome = "green"
	CIFailed           CIOutcome = "failed"
	CIFailsOnBase      CIOutcome = "fails_on_base"
	CICancelled        CIOutcome = "cancelled"
	CIInfrastructure   CIOutcome = "infrastructure"
	CIAwaitingApproval CIOutcome = "awaiting_approval"
	CINone             CIOutcome = "none"
	CIPending          CIOutcome = "pending"
	// CISuperseded means that the branch moved on, or the pull request was closed, before CI ended.
	CISuperseded CIOutcome = "superseded"
)

// CheckState is how one check of CI stands.
type CheckState string

// The states of a CICheck.
const (
	CheckPassed           CheckState = "passed"
	CheckSkipped          CheckState = "skipped"
	CheckPending          CheckState = "pending"
	CheckFailed           CheckState = "failed"
	CheckFailsOnBase      CheckState = "fails_on_base"
	CheckCancelled        CheckState = "cancelled"
	CheckInfrastructure   CheckState = "infrastructure"
	CheckAwaitingApproval CheckState = "awaiting_approval"
)

// CIResult is a commit's CI.
type CIResult struct {
	Outcome CIOutcome `json:"outcome"`
	Checks  []CICheck `json:"checks"`
}

// CICheck is a check run, a commit status or a workflow run.
type CICheck struct {
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	URL   string     `json:"url"`
}
