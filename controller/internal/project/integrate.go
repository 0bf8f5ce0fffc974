package project

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// Integrate merges a project's finished tasks into its change, in order, as far as the first conflict.
func (r *Runner) Integrate(ctx context.Context, project *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
	// Nothing is marked as integrated unless the whole step is stored.
	ctx = context.WithoutCancel(ctx)
	joined := record.Attempt{Number: len(project.Attempts) + 1, Status: record.AttemptPending, Parent: project.BaseSHA, Tree: r.Workspace().BaseTree}
	if candidate := project.Candidate(); candidate != nil {
		if err := patches.ToStaging(ctx, r.Target, project, candidate); err != nil {
			return pipeline.Outcome{}, err
		}
		joined.Tree = candidate.Tree
	}
	before := joined.Tree
	var runs []*record.Run
	for _, id := range pipeline.TasksThatAre(project.Project, record.TaskFinished) {
		run, err := r.mergeTask(ctx, project.Project.Task(id), &joined)
		if err != nil {
			return pipeline.Outcome{}, fmt.Errorf("integrate the task %s: %w", id, err)
		}
		if runs, joined.Tasks = append(runs, run), append(joined.Tasks, id); len(joined.Conflicts) > 0 {
			break
		}
	}
	changed := joined.Tree != before || len(joined.Conflicts) > 0
	if changed {
		if err := r.storeJoined(ctx, &joined); err != nil {
			return pipeline.Outcome{}, err
		}
	}
	for _, id := range joined.Tasks {
		project.Project.Task(id).Status = record.TaskIntegrated
	}
	inheritDependencies(project, runs)
	implyArtifacts(project, runs)
	summary := strings.Join(joined.Tasks, ", ")
	if !changed {
		return pipeline.Outcome{Summary: summary}, nil
	}
	joined.Carried = "the tasks " + summary
	joined.Title, joined.Summary = role.Of(project).Breakdown.Describe(project.Project)
	project.Attempts = append(project.Attempts, joined)
	return pipeline.Outcome{Change: joined.Number, Summary: summary}, nil
}

func (r *Runner) mergeTask(ctx context.Context, task *record.ProjectTask, into *record.Attempt) (*record.Run, error) {
	run, err := r.Target.Store.Load(task.Run)
	if err != nil || run.Tree == "" {
		return run, err
	}
	if err := pipeline.Unreviewed(run); err != nil {
		return nil, err
	}
	base, err := BaseOf(ctx, r.Target, r.Log.Run, task)
	if err == nil {
		err = patches.ToStaging(ctx, r.Target, run, run.Candidate())
	}
	if err == nil {
		into.Tree, into.Conflicts, err = r.Target.Staging.Merge(ctx, base, into.Tree, run.Tree)
	}
	return run, err
}

// storeJoined holds the whole to the limits of any change.
func (r *Runner) storeJoined(ctx context.Context, joined *record.Attempt) error {
	if joined.Tree == r.Workspace().BaseTree && len(joined.Conflicts) == 0 {
		return stop.Again(fmt.Errorf("%s would undo all that the other tasks did: say in the goal which is wanted", strings.Join(joined.Tasks, ", ")))
	}
	if err := patches.Store(ctx, r.Log, r.Workspace(), joined); err != nil || joined.Patch != "" {
		return err
	}
	return stop.Again(fmt.Errorf("the tasks cannot be one change: %s. Each task's run keeps its patch; split the goal in two", pipeline.Messages(joined.Violations)))
}

// inheritDependencies has the whole install what a person approved for a task, outside its plan.
func inheritDependencies(project *record.Run, tasks []*record.Run) {
	for _, task := range tasks {
		for _, approval := range task.Approvals {
			if strings.HasPrefix(approval.Subject, gate.DependencySubject) && !project.Approved(approval.Subject) {
				project.Approvals = append(project.Approvals, approval)
			}
		}
	}
}

// implyArtifacts adds the tasks' own to those by which the whole is repaired and judged.
func implyArtifacts(project *record.Run, tasks []*record.Run) {
	var assessment role.Assessment
	var spec role.Specification
	var plan role.Plan
	kinds := []string{"", "docs", "chore", "refactor", "bug", "feature"} // The last asks the most of a proof.
	for _, run := range append([]*record.Run{project}, tasks...) {
		theirs := role.Of(run)
		a, sp, p := theirs.Triage, theirs.Spec, theirs.Plan
		if a == nil || sp == nil || p == nil {
			continue
		}
		assessment.Kind = kinds[max(slices.Index(kinds, assessment.Kind), slices.Index(kinds, a.Kind))]
		assessment.Complexity, assessment.Risk = max(assessment.Complexity, a.Complexity), max(assessment.Risk, run.Risk)
		spec.AcceptanceCriteria, spec.Constraints = union(spec.AcceptanceCriteria, sp.AcceptanceCriteria), union(spec.Constraints, sp.Constraints)
		spec.Assumptions, plan.Scope, plan.Dependencies = union(spec.Assumptions, sp.Assumptions), union(plan.Scope, p.Scope), union(plan.Dependencies, p.Dependencies)
	}
	title, summary := role.Of(project).Breakdown.Describe(project.Project)
	assessment.Decision, assessment.Summary, spec.Problem = role.Accept, title, project.Task.Title
	plan.Summary, plan.TestStrategy = "The tasks are done, and each was reviewed. Make them work as one change.", "Keep every task's tests."
	project.Risk, project.Implied = assessment.Risk, role.StandIns(assessment, spec, plan, role.Implementation{Outcome: role.Changed, Title: title, Summary: summary})
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
