package pipeline_test

import (
	"errors"
	"slices"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

var needsResearch = said(role.Assessment{Decision: role.Accept, Complexity: "L0", Risk: "R0", NeedsResearch: true})

func risk(level string) edit { return func(run *record.Run) { run.Risk = level } }
func autoApprove(level string) edit {
	return func(run *record.Run) { run.Settings.Risk.AutoApprove = level }
}

func TestBaseline(t *testing.T) {
	conflicts := func(a *record.Attempt) { a.Conflicts = []string{"a.go"} }
	decide(t, []row{
		{"a new task", at(record.Baseline), pipeline.Outcome{Summary: "passed"}, "triage, text~passed, setback=false"},
		{"a command cannot run", at(record.Baseline), pipeline.Outcome{Err: errors.New("no make")}, "error, stage=baseline, text~no make"},
		{"a project", at(record.Baseline, project), worked, "split"},
		{"a carried change", at(record.Baseline, approved, published, pending(carried)), worked, "gate"},
		{"a carried project", at(record.Baseline, project, approved, published, pending(carried)), worked, "gate"},
		{"with conflicts", at(record.Baseline, approved, published, pending(carried, conflicts)), worked, "implement, setback=false"},
		{"a revision with feedback", at(record.Baseline, published, feedback, pending(carried)), worked, "implement"},
		{"feedback that an attempt has answered", at(record.Baseline, approved, published, feedback, pending(carried)), worked, "gate"},
	})
}

func TestTriage(t *testing.T) {
	decide(t, []row{
		{"accepts", at(record.Triage, triaged("L0", "R2")), worked, "refine, risk=R2, route=full"},
		{"asks", at(record.Triage, said(role.Assessment{Decision: role.Ask, Questions: []string{"a?", "b?"}})), worked, "hold questions, questions=a?+b?, next=answer, stage=triage"},
		{"declines", at(record.Triage, said(role.Assessment{Decision: role.Decline, Summary: "spam"})), worked, "hold declined, text~spam, next=answer"},
		{"small work", at(record.Triage, autoRoute), worked, "implement, route=direct"},
		{"small work with route full", at(record.Triage), worked, "refine, route=full"},
		{"too complex", at(record.Triage, autoRoute, triaged("L2", "R0")), worked, "refine, route=full"},
		{"R2 is never direct", at(record.Triage, autoRoute, autoApprove("R3"), triaged("L0", "R2")), worked, "refine"},
		{"above auto_approve", at(record.Triage, autoRoute, autoApprove("R0")), worked, "refine"},
		{"needs research", at(record.Triage, autoRoute, needsResearch), worked, "refine"},
		{"a person wants the plan", at(record.Triage, autoRoute, planFirst), worked, "refine"},
	})
}

func TestDirectRouteImpliesAPlanForEverythingButDependencies(t *testing.T) {
	run := at(record.Triage, autoRoute)
	run.Invocations = run.Invocations[:1]
	after := next(t, run, worked).Run
	if got := role.Of(&after); got.Spec == nil || got.Plan == nil || !slices.Equal(got.Plan.Scope, []string{"."}) || len(got.Plan.Dependencies) > 0 {
		t.Errorf("implied %s", after.Implied)
	}
}

func TestDirectRouteEndsAtItsFirstFailure(t *testing.T) {
	const rerouted = "refine, route=full, setback=true, attempts=1"
	decide(t, []row{
		{"passing", at(record.Verify, onDirect, pending()), worked, "prove, route=direct"},
		{"a check", at(record.Verify, onDirect, pending(failing)), worked, rerouted + ", tree=t1"},
		{"a dependency", at(record.Gate, onDirect, pending(violates(record.GateDependencies))), worked, rerouted},
		{"the proof", at(record.Prove, onDirect, pending(unproven)), worked, rerouted},
		{"the review", at(record.Review, onDirect, pending(reviewed(false, false))), worked, rerouted},
		{"blocked", at(record.Implement, onDirect, implemented(role.Blocked), pending()), made(1), rerouted},
		{"a model's failure is not the change's", at(record.Implement, onDirect), pipeline.Outcome{Err: errors.New("503")}, "error, route=direct"},
		{"no attempt is left for a plan", at(record.Verify, onDirect, maxAttempts(1), pending(failing)), worked, "hold attempts, stage=refine, route=full"},
		{"a plan can still open a gate", at(record.Gate, onDirect, maxAttempts(1), pending(violates(record.GateDependencies))), worked, rerouted},
	})
}

func TestPlanning(t *testing.T) {
	dependency := []string{"left-pad 1.0"}
	shown := func(run *record.Run) { run.Planning = &record.Planning{Shown: 3} }
	decide(t, []row{
		{"refined", at(record.Refine), worked, "plan"},
		{"research on request", at(record.Refine, needsResearch), worked, "research"},
		{"researched", at(record.Research, said(role.Research{})), worked, "plan"},
		{"a plan raises the risk", at(record.Plan, said(role.Plan{Risk: "R3"})), worked, "approve, risk=R3"},
		{"and never lowers triage's", at(record.Plan, triaged("L1", "R2"), said(role.Plan{Risk: "R0"})), worked, "approve, risk=R2"},
		{"an earlier plan's risk is gone", at(record.Plan, risk("R3")), worked, "approve, risk=R1"},
		{"a dependency is R2", at(record.Plan, said(role.Plan{Dependencies: dependency})), worked, "approve, risk=R2"},
		{"or higher", at(record.Plan, said(role.Plan{Risk: "R3", Dependencies: dependency})), worked, "approve, risk=R3"},

		{"within auto_approve", at(record.Approve), worked, "implement"},
		{"above it", at(record.Approve, risk("R2")), worked, "hold risk, subjects=plan 3, next=approve, text~Scope: a.go"},
		{"a higher auto_approve", at(record.Approve, risk("R2"), autoApprove("R2")), worked, "implement"},
		{"approved", at(record.Approve, risk("R2"), approval("plan 3")), worked, "implement, text~approved by a person"},
		{"a new plan needs its own", at(record.Approve, risk("R2"), approval("plan 3"), said(role.Plan{Dependencies: dependency})), worked, "hold risk, subjects=plan 5, text~left-pad"},
		{"a new plan judges the stopped change again", at(record.Approve, attempt(record.AttemptGateFailed)), worked, "gate"},
		{"but not one that failed a check", at(record.Approve, failed), worked, "implement"},

		{"plan first waits", at(record.Approve, planFirst), worked, "waiting, next=resume, text~/runs/r/plan.md"},
		{"once", at(record.Approve, shown), worked, "implement"},
		{"for each plan", at(record.Approve, shown, said(role.Plan{})), worked, "waiting"},
		{"a risky one is held", at(record.Approve, planFirst, risk("R2")), worked, "hold risk, text~/runs/r/plan.md"},
		{"an edit adds a dependency", at(record.Approve, shown), pipeline.PlanEdited{Plan: role.Plan{Dependencies: dependency}}, "approve, risk=R2"},
		{"an edit removes one", at(record.Approve, shown, said(role.Plan{Dependencies: dependency}), risk("R2")), pipeline.PlanEdited{}, "approve, risk=R1"},
		{"an edit keeps the planner's risk", at(record.Approve, shown, said(role.Plan{Risk: "R3"})), pipeline.PlanEdited{}, "approve, risk=R3"},
	})
}

func TestEditedPlanIsTheOneThatGoesOn(t *testing.T) {
	waiting := next(t, at(record.Approve, planFirst), worked).Run
	edited := next(t, &waiting, pipeline.PlanEdited{Plan: role.Plan{Scope: []string{"b.go"}}}).Run
	d := next(t, &edited, worked)
	if scope := role.Of(&d.Run).Plan.Scope; leadsTo(d) != "implement" || !slices.Equal(scope, []string{"b.go"}) {
		t.Errorf("leads to %s with the scope %q", leadsTo(d), scope)
	}
}
