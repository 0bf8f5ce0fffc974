package record_test

import (
	"strings"
	"testing"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

func TestTheVerdictIsNeverBetterThanTheFacts(t *testing.T) {
	proof := func(run *record.Run) *record.Proof { return run.Attempts[0].Proof }
	for want, spoil := range map[string]func(*record.Run){
		"good, done and proven: the reviewer approved": func(*record.Run) {},
		"good, done: ": func(r *record.Run) { proof(r).Status = record.NotApplicable },
		"doubtful, done, but unproven: no test fails":          func(r *record.Run) { proof(r).Status, proof(r).Kind = record.Unproven, "bug" },
		"doubtful, done, but unverified: no check passes":      func(r *record.Run) { r.Verification = record.Unverified },
		"doubtful, done, but unverified: there is no check":    func(r *record.Run) { r.Verification, r.Commands.Verify = record.Unverified, nil },
		"doubtful, done, but partly verified: some checks":     func(r *record.Run) { r.Verification = record.PartlyVerified },
		"doubtful, done, but with 1 weakened check: the chang": func(r *record.Run) { proof(r).Weakened = []record.Weakening{{Justification: "Asked for."}} },
		"doubtful, done, but red in CI: the change is publish": func(r *record.Run) {
			r.PullRequest = &record.PullRequest{CI: &record.CIResult{Outcome: record.CIFailsOnBase}}
		},
		"bad, blocked by a finding: a finding that was raised after the review is open: P1": func(r *record.Run) {
			r.Findings = []record.Finding{{ID: "P1", FindingState: record.FindingState{Blocking: true, Status: record.FindingOpen}}}
		},
		"doubtful, applied unfinished: stored": func(r *record.Run) { r.State, r.Applied = record.NeedsHuman, &record.LocalBranch{} },
		"doubtful, needs you: stored": func(r *record.Run) {
			r.State, r.Applied, r.NextStep.Action = record.NeedsHuman, &record.LocalBranch{}, record.ActionResume
		},
	} {
		run := &record.Run{State: record.Done, Reason: "stored", Tree: "t", Verification: record.Verified, Attempts: []record.Attempt{
			{Tree: "t", Patch: "p", Proof: &record.Proof{Status: record.Proven}, Review: &record.Verdict{Approved: true}},
		}}
		run.Commands.Verify = []string{"make test"}
		spoil(run)
		if s := run.Standing(); !strings.HasPrefix(string(s.Grade)+", "+s.Verdict+": "+s.Reason, want) {
			t.Errorf("got %+v, want %s", s, want)
		}
	}
}

func TestARunsCostHasItsTasksAndQuestions(t *testing.T) {
	cents := func(n int64) agent.Usage { return agent.Usage{ModelCalls: 1, NanoAIU: new(n * 1e9)} }
	run := &record.Run{
		Runtime: record.RuntimeCopilot, Usage: cents(1), Invocations: []record.Invocation{{Usage: cents(1)}},
		Project:   &record.Project{Tasks: []record.ProjectTask{{Used: record.Tally{Usage: cents(2)}, Asked: cents(4)}}},
		Questions: []record.Question{{Runtime: record.RuntimeCopilot, Usage: cents(8)}, {Runtime: record.RuntimeFake, Usage: agent.Usage{ModelCalls: 1}}},
	}
	expect := func(want string) {
		t.Helper()
		if got := run.DescribeUsage(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("4 model calls, tokens unknown, $0.15 of usage value")
	run.Invocations = append(run.Invocations, record.Invocation{Status: record.InvocationRunning})
	expect("4 model calls, tokens unknown, ≥ $0.15 of usage value")
	run.Runtime = record.RuntimeFake // Only the questions had a real model.
	expect("2 model calls, tokens unknown, $0.12 of usage value")
}
