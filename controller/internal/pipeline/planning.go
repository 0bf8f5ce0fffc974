package pipeline

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// baseline skips the preparation for a change that was carried onto this base.
func (t *transition) baseline(o Outcome) verdict {
	signal := recheck
	switch {
	case t.change == nil && t.run.Project != nil:
		signal = large
	case t.change == nil:
		signal = Proceed
	case len(t.change.Conflicts) > 0 || budget.Attempts(t.run) == 0 && len(t.run.Publishing.Feedback) > 0:
		signal = Rework
	}
	return verdict{signal: signal, summary: o.Summary}
}

func asks(who, summary string, questions []string) verdict {
	return verdict{stop: stop.ForPerson(record.Hold{Cause: record.CauseQuestions, Reason: who + " has questions: " + summary, Questions: questions})}
}

func (t *transition) triage(Outcome) verdict {
	run, found := t.run, t.Triage
	switch run.Risk = found.Risk; found.Decision {
	case role.Ask:
		return asks("triage", found.Summary, found.Questions)
	case role.Decline:
		return verdict{stop: stop.Holdf(record.CauseDeclined, "triage declined the task: %s", found.Summary)}
	}
	summary := fmt.Sprintf("%s, complexity %s, risk %s", found.Kind, found.Complexity, found.Risk)
	// The direct route is for small work that nobody has to approve a plan for.
	if run.Settings.Route != "auto" || run.Planning != nil || found.Complexity > "L1" || found.NeedsResearch || found.Risk > min("R1", run.Settings.Risk.AutoApprove) {
		return goes(Proceed, "%s", summary)
	}
	// Triage's word stands in for a specification and a plan. That plan has no dependency, so the gate refuses any.
	run.Route, run.Implied = record.RouteDirect, role.StandIns(role.Specification{Problem: found.Summary}, role.Plan{Summary: found.Summary, Scope: []string{"."}})
	return goes(direct, "%s; straight to the implementer", summary)
}

// leaveDirectRoute takes a run to the full route at its first failure.
func (t *transition) leaveDirectRoute(v verdict) verdict {
	if stop.CauseOf(v.stop) == record.CauseBlocked {
		v = goes(repair, "%s", v.stop)
	}
	// A failing test of the tester's says what to mend better than a plan would.
	tested := t.run.Stage == record.Review && len(t.run.Attempts) == 1 && t.change.Tester != nil && t.change.Tester.Finding != "" && t.run.Finding(t.change.Tester.Finding).Blocks()
	if v.stop != nil || v.signal != repair && v.signal != replan || tested {
		return v
	}
	// Implied stays, as the run may stop with a change before it has a plan.
	t.run.Route = record.RouteFull
	// A plan is of no use without an attempt to follow it, unless it lets the change through a gate.
	if err := t.checkLimits(); err != nil && t.change.Status != record.AttemptGateFailed {
		t.run.Stage = record.Refine
		return verdict{stop: err}
	}
	return goes(reroute, "%s; going on by the full route", v.summary)
}

func (t *transition) refine(Outcome) verdict {
	if t.Triage.NeedsResearch {
		return goes(research, "%s", t.Spec.Problem)
	}
	return goes(Proceed, "%s", t.Spec.Problem)
}

func (t *transition) research(Outcome) verdict {
	return goes(Proceed, "%s", text.Pluralize(len(t.Research.Findings), "finding"))
}

func (t *transition) plan(Outcome) verdict {
	t.weighRisk(*t.Plan)
	return goes(Proceed, "%s", t.Plan.Summary)
}

// weighRisk lets a plan raise triage's risk, and never lower it. R0 to R3 sort as text.
func (t *transition) weighRisk(plan role.Plan) {
	if t.run.Risk = max(t.Triage.Risk, plan.Risk); len(plan.Dependencies) > 0 {
		t.run.Risk = max(t.run.Risk, "R2")
	}
}

// approve stops for a person when the plan is riskier than the operator allows. Each new plan needs its own approval.
func (t *transition) approve(Outcome) verdict {
	plans := t.run.Finished(role.Planner)
	number, risk, allowed := plans[len(plans)-1].Number, t.run.Risk, t.run.Settings.Risk.AutoApprove
	subject, v := fmt.Sprint("plan ", number), goes(Proceed, "risk %s needs no approval", risk)
	where, unseen := "", false
	if p := t.run.Planning; p != nil {
		where = "; read or edit it in " + filepath.Join(t.run.Dir, record.PlanFile)
		unseen, p.Shown = p.Shown != number, number
	}
	switch {
	case risk <= allowed && unseen:
		return verdict{stop: stop.Wait("the plan is ready" + where + "\n" + t.outline())}
	case risk > allowed && t.run.Replay != nil:
		v.summary = "risk " + risk + " goes ahead, as an evaluation delivers nothing"
	case risk > allowed && !t.run.Approved(subject):
		return verdict{stop: stop.ForPerson(record.Hold{
			Cause: record.CauseRisk, Subjects: []string{subject},
			Reason: fmt.Sprintf("the plan needs approval: its risk is %s, and risk.auto_approve is %s%s\n%[1]s stands for %[4]s.\n%s",
				risk, allowed, where, role.RiskMeans(risk), t.outline()),
		})}
	case risk > allowed:
		v.summary = "risk " + risk + ", approved by a person"
	}
	if t.change != nil && t.change.Status == record.AttemptGateFailed {
		v.signal = recheck
	}
	return v
}

// outline is all that an approval covers.
func (t *transition) outline() string {
	plan := t.Plan
	lines := []string{"Plan: " + plan.Summary}
	for i, step := range plan.Steps {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, step))
	}
	if t.Spec != nil && len(t.Spec.AcceptanceCriteria) > 0 {
		lines = append(lines, "Behaviour after the change:\n- "+strings.Join(t.Spec.AcceptanceCriteria, "\n- "))
	}
	if lines = append(lines, "Scope: "+strings.Join(plan.Scope, ", ")); plan.TestStrategy != "" {
		lines = append(lines, "Tests: "+plan.TestStrategy)
	}
	if len(plan.Dependencies) > 0 {
		lines = append(lines, "Dependencies: "+strings.Join(plan.Dependencies, "; "))
	}
	return strings.Join(lines, "\n")
}

// TakePlainRoute leaves a new run with only an implementer, that of complexity L2.
func TakePlainRoute(run *record.Run) {
	run.Route = record.RoutePlain
	run.Implied = role.StandIns(role.Assessment{Complexity: "L2"}, role.Specification{}, role.Plan{Scope: []string{"."}})
}
