package record

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/runtime/agent"
)

// Outcome is an ending, Running or Interrupted.
type Outcome string

// The outcomes of a run that has not ended. An interrupted one's process died.
const (
	Running     Outcome = "running"
	Interrupted Outcome = "interrupted"
)

// The outcomes of a run that stopped short, and whose change a person then applied. It does not wait
// again once the branch is deleted: the person has merged the change, or has given it up.
const (
	TakenByHand   Outcome = "applied"
	BranchDeleted Outcome = "branch_deleted"
)

// Outcomes lists them all, in the order in which they are shown.
func Outcomes() []Outcome {
	return []Outcome{Outcome(Done), Outcome(NeedsHuman), Outcome(Failed), Interrupted, Outcome(Cancelled), Outcome(Waiting), Running, TakenByHand, BranchDeleted}
}

// Summary is the little that lists and statistics need of a run. Raise summaryFormat when it, or its making, changes.
type Summary struct {
	ID, Parent, Title string
	Outcome           Outcome
	Stage             State
	Cause             Cause
	// Reason has the hold's questions too.
	Reason, Next string
	CreatedAt    time.Time
	Seconds      float64
	// Clone is a path, and Remote HOST/OWNER/REPO where that is known.
	Clone, Remote                        string
	Rehearsal, Project, Revision, Replay bool
	// Changed is set on a done run that holds a change, and Repaired when a check, a gate, a review or CI sent one back.
	Changed, Repaired bool
	// Unverified is set on a finished change of which the checks show nothing.
	Unverified bool
	Proof      ProofStatus
	Weakened   int
	// Branch is where the change was applied, in the clone at BranchIn.
	Branch, BranchIn string
	// Pull is the number of the pull request that the run opened, or 0, and Fate what became of that.
	Pull int
	Fate Fate
	// TaskTitles has a line for each of a project's tasks, with its id and that of its run.
	TaskTitles string
	// Uses are the run's own, without those that a script played. Tasks are what a project noted of its tasks.
	Uses  []Use
	Tasks []TaskUse
}

// Use is a conversation's time and usage. A figure that was not reported is Unreported.
type Use struct {
	Role, Model                  string
	Seconds                      float64
	Tokens, USD, PremiumRequests float64
	// Computed is set when USD comes from prices.
	Computed bool
}

// Unreported stands for an unknown figure of a Use.
const Unreported = -1

// TaskUse is all that a project's task used.
type TaskUse struct {
	Run string
	Use Use
}

// Repository is OWNER/REPO, or else the name of the clone's folder.
func (s *Summary) Repository() string {
	if _, name, ok := strings.Cut(s.Remote, "/"); ok {
		return name
	}
	return filepath.Base(s.Clone)
}

// Summary takes a run that has not ended to be running.
func (r *Run) Summary() *Summary {
	s := &Summary{
		ID: r.ID, Parent: r.Parent, Title: r.Task.Title, Outcome: Running, Stage: r.Stage, Reason: r.Standing().Reason, Next: r.Next, Branch: r.AppliedBranch(),
		CreatedAt: r.CreatedAt, Seconds: r.Seconds, Clone: r.Repository, Remote: r.MirrorOf,
		Rehearsal: r.Runtime == RuntimeFake, Project: r.Project != nil, Replay: r.Replay != nil, Changed: r.State == Done && r.Tree != "",
		Repaired: slices.ContainsFunc(r.Attempts, func(a Attempt) bool {
			return !a.Polish && a.Carried == "" && (a.Status.Failed() || a.Status.SentBackByProof())
		}),
	}
	s.Unverified = s.Changed && r.Verification == Unverified
	if r.State.Ended() {
		s.Outcome = Outcome(r.State)
	}
	// These two end with exit status 0, and go on only when a person says so.
	if r.State == Waiting && r.Planning != nil && r.Stage == Approve || s.Changed && slices.ContainsFunc(r.Findings, Finding.Blocks) {
		s.Outcome, s.Changed = Outcome(NeedsHuman), false
	}
	if r.TakenByHand() {
		s.Outcome = TakenByHand
	}
	if s.Branch != "" {
		if s.BranchIn = r.Applied.Repository; r.Applied.Deleted {
			s.ForgetBranch()
		}
	}
	if r.Hold != nil {
		s.Cause, s.Reason = r.Hold.Cause, strings.Join(append([]string{s.Reason}, r.Hold.Questions...), "\n")
	}
	const longest = 1000
	s.Reason = fmt.Sprintf("%.*s", longest, s.Reason)
	if p := r.Publishing; p != nil {
		s.Remote, s.Revision, s.Repaired = p.Repository, p.Revision, s.Repaired || p.CIRepairs > 0
	} else if r.Task.Issue != nil {
		s.Remote = cmp.Or(s.Remote, r.Task.Issue.Repository)
	}
	if r.PullRequest != nil && !s.Revision {
		s.Pull, s.Fate = r.PullRequest.Number, cmp.Or(r.PullRequest.Fate, FateOpen)
	}
	if r.Proof != nil {
		s.Proof, s.Weakened = r.Proof.Status, len(r.Proof.Weakened)
	}
	for _, i := range r.Invocations {
		if i.Status == InvocationRunning {
			i.Usage = agent.Usage{ModelCalls: 1} // Until it ends, its usage is only in the journal.
		}
		if !s.Rehearsal {
			s.Uses = append(s.Uses, useOf(i.Role, i.Model, i.Seconds, i.Usage))
		}
	}
	for _, q := range r.Questions {
		if q.Runtime != RuntimeFake {
			s.Uses = append(s.Uses, useOf("explainer", q.Model, q.Seconds, q.Usage))
		}
	}
	if r.Project != nil {
		for _, task := range r.Project.Tasks {
			s.TaskTitles += fmt.Sprintln(task.ID, task.Title, task.Run)
			if task.Used.Usage.ModelCalls > 0 && !s.Rehearsal {
				s.Tasks = append(s.Tasks, TaskUse{task.Run, useOf("removed task", unknown, task.Used.Minutes*60, task.Used.Usage)})
			}
			if task.Asked.ModelCalls > 0 {
				s.Tasks = append(s.Tasks, TaskUse{task.Run, useOf("explainer", unknown, 0, task.Asked)})
			}
		}
	}
	return s
}

// ForgetBranch is for a run whose branch has been deleted.
func (s *Summary) ForgetBranch() {
	if s.Branch = ""; s.Outcome == TakenByHand {
		s.Outcome = BranchDeleted
	}
}

func useOf(role, model string, seconds float64, usage agent.Usage) Use {
	if usage.ModelCalls == 0 {
		return Use{Role: role, Model: model, Seconds: seconds}
	}
	return Use{role, model, seconds, figure(usage.Tokens()), figure(usage.USD()), figure(usage.PremiumRequests), usage.Computed}
}

func figure[N int64 | float64](reported *N) float64 {
	if reported == nil {
		return Unreported
	}
	return float64(*reported)
}
