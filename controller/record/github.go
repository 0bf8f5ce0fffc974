package record

import (
	"cmp"
	"encoding/json"
	"fmt"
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
	// Guest is set when a person opened that pull request.
	Guest *Guest `json:"guest,omitempty"`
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

// LedgerRepository is where the task's ledger is, as HOST/OWNER/REPO.
func (p *Publishing) LedgerRepository() string {
	if p.Guest != nil {
		return p.Guest.Ledger
	}
	return p.PushRepository
}

// ReadsThroughPull holds while Head is a fork's own commit, which Repository has too.
func (p *Publishing) ReadsThroughPull() bool {
	return p.Guest != nil && p.Guest.Fork && (p.Head == "" || p.Head == p.Guest.Seen)
}

// HeadRepository is where Head can be read.
func (p *Publishing) HeadRepository() string {
	if p.ReadsThroughPull() {
		return p.Repository
	}
	return p.PushRepository
}

// Guest is what a run knows of a person's pull request that it revises.
type Guest struct {
	// Fork is set when the branch is in another repository. Its code is then untrusted, and the work is bound to the commit Seen.
	Fork bool   `json:"fork"`
	Seen string `json:"seen"`
	// Stranger is set when its author cannot write to the repository.
	Stranger bool `json:"stranger"`
	// Offers counts the patches that earlier runs posted. Each keeps its comment.
	Offers int `json:"offers,omitempty"`
	// Ledger is the repository that keeps the task's.
	Ledger string `json:"ledger"`
	// Offered says why the revision was posted as a patch, and not pushed. It is empty otherwise.
	Offered string `json:"offered,omitempty"`
}

// OfferedFile is the patch that takes a person's branch to the revision, where that could not be pushed.
const OfferedFile = "offered.patch"

// Guest is nil unless the run revises a person's pull request.
func (r *Run) Guest() *Guest {
	if r.Publishing == nil {
		return nil
	}
	return r.Publishing.Guest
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

// Feedback is a failed check of CI, or what a writer asked for in a review, a comment or a note.
type Feedback struct {
	ID string `json:"id"`
	// Check is empty for a review's.
	Check string `json:"check,omitempty"`
	Path  string `json:"path,omitempty"`
	Line  int    `json:"line,omitempty"`
	// FirstLine is set for a range, which ends at Line. About is what else GitHub knows of the place.
	FirstLine int    `json:"first_line,omitempty"`
	About     string `json:"about,omitempty"`
	// Text is the log's relevant lines, or the comments.
	Text string `json:"text"`
	URL  string `json:"url"`
	// Thread and Comment are GitHub's ids of the thread, if any, and of what is to be answered.
	Thread  int64 `json:"thread,omitempty"`
	Comment int64 `json:"comment,omitempty"`
	// Conversation is set for the pull request's ordinary comments, which get one answer together.
	Conversation bool `json:"conversation,omitempty"`
	// Suggested is the text that a writer suggested for the lines, if that was put in their place. It may be empty.
	Suggested *string `json:"suggested,omitempty"`
}

// IsNote holds for words that were given to the command, and so get no reply.
func (f Feedback) IsNote() bool { return f.Check == "" && f.Comment == 0 }

// Place is path:line, as far as they are known.
func (f Feedback) Place() string {
	if f.FirstLine > 0 {
		return fmt.Sprintf("%s:%d-%d", f.Path, f.FirstLine, f.Line)
	}
	return FindingState{Path: f.Path, Line: f.Line}.Place()
}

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
	// Fate is noted on the run that opened it. It is empty until GitHub has been asked.
	Fate Fate `json:"fate,omitempty"`
}

// Fate is what became of a pull request.
type Fate string

// The fates. One is merged as it was when gh-factory made all its commits, apart from merges.
const (
	FateOpen   Fate = "open"
	FateMerged Fate = "merged"
	FateEdited Fate = "merged_after_edits"
	FateClosed Fate = "closed"
)

// Words is the fate as it is shown.
func (f Fate) Words() string {
	return cmp.Or(map[Fate]string{FateMerged: "merged as it was", FateEdited: "merged after people's edits"}[f], string(f))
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
