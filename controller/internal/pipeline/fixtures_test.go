package pipeline_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

type (
	edit        = func(*record.Run)
	attemptEdit = func(*record.Attempt)
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// at is a run of a planned bug fix, with six attempts to spend, on the full route and without polish.
func at(stage record.State, edits ...edit) *record.Run {
	run := &record.Run{ID: "r", Dir: "/runs/r", State: stage, Stage: stage, Route: record.RouteFull, Risk: "R1", Verification: record.Verified}
	run.Settings = config.Policy{
		Route: "full", Risk: config.Risk{AutoApprove: "R1"}, CI: config.CI{Enabled: true},
		Budget: config.Budget{MaxUSD: 10, MaxTokens: 1000, MaxMinutes: 60, MaxAttempts: 6},
	}
	run.Commands.Verify = []string{"make test"}
	for _, change := range append([]edit{triaged("L1", "R1"), said(role.Specification{}), said(role.Plan{Scope: []string{"a.go"}}), implemented(role.Changed)}, edits...) {
		change(run)
	}
	return run
}

// said adds a conversation that began at noon. The first plan is in the third.
func said(artifact role.Artifact) edit {
	return func(run *record.Run) {
		run.Invocations = append(run.Invocations, record.Invocation{
			Number: len(run.Invocations) + 1, Role: artifact.Role(), Status: record.InvocationFinished, StartedAt: noon, Artifact: role.StandIns(artifact)[artifact.Role()],
		})
	}
}

func triaged(complexity, risk string) edit {
	return said(role.Assessment{Decision: role.Accept, Kind: "bug", Complexity: complexity, Risk: risk})
}

func implemented(outcome role.Outcome) edit {
	return said(role.Implementation{Outcome: outcome, Summary: "its account"})
}

// attempt adds a proven change with passing checks, whose tree is "t" and its number.
func attempt(status record.AttemptStatus, edits ...attemptEdit) edit {
	return func(run *record.Run) {
		number := len(run.Attempts) + 1
		a := record.Attempt{Number: number, Status: status, Tree: fmt.Sprint("t", number), Patch: "patch.diff", Files: []string{"a.go"}, Summary: "its account"}
		checked(record.Check{Passed: true})(&a)
		a.Proof = &record.Proof{Status: record.Proven, Kind: "bug", After: &record.TestCounts{Passed: 5}}
		if approved := status == record.AttemptApproved; approved || status == record.AttemptRejected {
			reviewed(approved, approved)(&a)
		}
		for _, change := range edits {
			change(&a)
		}
		if run.Attempts = append(run.Attempts, a); a.Patch != "" {
			run.Tree = a.Tree
		}
	}
}

func pending(edits ...attemptEdit) edit { return attempt(record.AttemptPending, edits...) }

var (
	approved = attempt(record.AttemptApproved)
	rejected = attempt(record.AttemptRejected)
	failing  = checked(record.Check{})
	failed   = attempt(record.AttemptChecksFailed, failing)
)

func checked(check record.Check) attemptEdit {
	check.Phase, check.Command = record.PhaseVerify, "make test"
	return func(a *record.Attempt) { a.Checks = &record.CheckRun{Tree: a.Tree, Results: []record.Check{check}} }
}

func reviewed(approved, passed bool) attemptEdit {
	return func(a *record.Attempt) { a.Review = &record.Verdict{Round: 1, Approved: approved, Passed: passed} }
}

// violates stops the file x. A person can approve that for the gates that allow it.
func violates(gate record.GateName) attemptEdit {
	v := record.Violation{Gate: gate, Path: "x", Message: string(gate) + " objects"}
	if slices.Contains([]record.GateName{record.GateScope, record.GateDependencies, record.GateProtected}, gate) {
		v.Subject = string(gate) + " x"
	}
	return func(a *record.Attempt) { a.Violations = append(a.Violations, v) }
}

func empty(a *record.Attempt)   { a.Files, a.Patch, a.Tree, a.Checks = nil, "", "base", nil }
func asFirst(a *record.Attempt) { a.Tree, a.Checks = "t1", nil }
func unproven(a *record.Attempt) {
	a.Proof.Status, a.Proof.Reason = record.Unproven, "no test fails on the base"
}
func carried(a *record.Attempt)   { a.Carried = "abc1234" }
func replanned(a *record.Attempt) { a.Replanned = true }

func autoRoute(run *record.Run)     { run.Settings.Route = "auto" }
func onDirect(run *record.Run)      { run.Route = record.RouteDirect }
func polishOn(run *record.Run)      { run.Settings.Polish.Enabled = true }
func proofRequired(run *record.Run) { run.Settings.Proof.Required = true }
func planFirst(run *record.Run)     { run.Planning = &record.Planning{} }
func project(run *record.Run)       { run.Project = &record.Project{} }
func ofProject(run *record.Run)     { run.Parent = "p" }
func publishing(run *record.Run)    { run.Publishing = &record.Publishing{} }
func feedback(run *record.Run)      { run.Publishing.Feedback = []record.Feedback{{ID: "C1"}} }

func published(run *record.Run) {
	publishing(run)
	run.PullRequest = &record.PullRequest{URL: "https://example.com/pull/1", Head: "head", Tree: run.Tree}
}

func maxAttempts(n int) edit { return func(run *record.Run) { run.Settings.Budget.MaxAttempts = n } }

func ended(state record.State) edit { return func(run *record.Run) { run.State = state } }

func approval(subject string) edit {
	return func(run *record.Run) { run.Approvals = append(run.Approvals, record.Approval{Subject: subject}) }
}

func held(cause record.Cause, subjects ...string) edit {
	return func(run *record.Run) {
		run.State, run.Hold = record.NeedsHuman, &record.Hold{Cause: cause, Reason: "why", Subjects: subjects}
	}
}

// finding adds a blocking one, last written this long after the repairs began.
func finding(by record.Author, status record.FindingStatus, after time.Duration) edit {
	f := record.Finding{ID: "P1", FindingState: record.FindingState{Message: "it panics", Blocking: true, Status: status}}
	if f.History = []record.FindingRevision{{By: by, At: noon.Add(after)}}; by == record.ByReviewer {
		f.ID, f.Round = "F1", 1
	}
	return func(run *record.Run) { run.Findings = append(run.Findings, f) }
}

var (
	reviewersFinding = finding(record.ByReviewer, record.FindingOpen, time.Minute)
	personsFinding   = finding(record.ByPerson, record.FindingOpen, time.Minute)
	heardFinding     = finding(record.ByPerson, record.FindingOpen, -time.Minute)
	dismissedFinding = finding(record.ByPerson, record.FindingDismissed, time.Minute)
)

// next is pipeline.Next, held to its promise to leave the run as it is.
func next(t *testing.T, run *record.Run, event pipeline.Event) pipeline.Decision {
	t.Helper()
	before, _ := json.Marshal(run)
	decision := pipeline.Next(run, event)
	if after, _ := json.Marshal(run); string(after) != string(before) {
		t.Errorf("Next changed its run from\n%s\nto\n%s", before, after)
	}
	return decision
}

// leadsTo words a decision: "done", "hold CAUSE", "refused", a stop's state, or else the run's state.
func leadsTo(d pipeline.Decision) string {
	switch {
	case stop.CauseOf(d.Stop) != "":
		return "hold " + string(stop.CauseOf(d.Stop))
	case stop.StateOf(d.Stop) != "":
		return string(stop.StateOf(d.Stop))
	case stop.IsSetup(d.Stop):
		return "refused"
	case d.Stop != nil:
		return "error"
	case d.Done:
		return "done"
	}
	return string(d.Run.State)
}

// facts are what a row can expect of a decision, beside where it leads.
func facts(t *testing.T, d pipeline.Decision) map[string]any {
	run := &d.Run
	all := map[string]any{
		"stage": run.Stage, "route": run.Route, "risk": run.Risk, "tree": run.Tree, "verification": run.Verification, "attempts": len(run.Attempts),
		"setback": d.Failed, "moved": d.Moved, "advised": d.Advised, "held": run.Hold != nil, "next": run.NextStep.Action, "raise": run.NextStep.Raise.MaxAttempts,
		"findings": len(run.Findings), "warnings": len(d.Warnings), "polish": "",
		"text": fmt.Sprint(d.Summary, d.Stop, d.Warnings, run.Reason),
	}
	if last := run.LastAttempt(); last != nil {
		all["status"], all["replanned"] = last.Status, last.Replanned
	}
	if run.Polish != nil {
		all["polish"] = run.Polish.Status
	}
	if run.Project != nil {
		all["closed"] = run.Project.Closed
	}
	if run.Publishing != nil {
		all["ci_repairs"], all["feedback"] = run.Publishing.CIRepairs, len(run.Publishing.Feedback)
	}
	// A stop is judged by what it offers once it has ended the run.
	if stop.StateOf(d.Stop) != "" {
		end := next(t, run, pipeline.Ended{Cause: d.Stop}).Run
		if all["next"], all["raise"] = end.NextStep.Action, end.NextStep.Raise.MaxAttempts; end.Hold != nil {
			all["subjects"], all["questions"] = strings.Join(end.Hold.Subjects, "+"), strings.Join(end.Hold.Questions, "+")
		}
	}
	return all
}

// row wants what leadsTo says, and after commas any facts: "key=value", or "key~part".
type row struct {
	name  string
	run   *record.Run
	event pipeline.Event
	want  string
}

func decide(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			d, wants := next(t, r.run, r.event), strings.Split(r.want, ", ")
			if got := leadsTo(d); got != wants[0] {
				t.Fatalf("leads to %s (%s, %v), want %s", got, d.Summary, d.Stop, wants[0])
			}
			if !d.Run.State.Ended() && d.Stop == nil && d.Run.State != d.Run.Stage {
				t.Errorf("the state is %s, and the stage %s", d.Run.State, d.Run.Stage)
			}
			all := facts(t, d)
			for _, want := range wants[1:] {
				i := strings.IndexAny(want, "=~")
				if got := fmt.Sprint(all[want[:i]]); want[i] == '=' && got != want[i+1:] || !strings.Contains(got, want[i+1:]) {
					t.Errorf("%s is %q, want %s", want[:i], got, want)
				}
			}
		})
	}
}

// worked is a stage that ended with nothing to say but what is in the record.
var worked = pipeline.Outcome{}

func signal(s pipeline.Signal) pipeline.Outcome { return pipeline.Outcome{Signal: s} }
func made(number int) pipeline.Outcome          { return pipeline.Outcome{Change: number} }
