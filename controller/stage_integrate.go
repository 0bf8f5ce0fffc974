package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// integrate merges a project's finished tasks into its change, in order, as far as the first conflict.
func (d *driver) integrate(ctx context.Context) (result, error) {
	// Nothing is marked as integrated unless the whole step is stored.
	ctx = context.WithoutCancel(ctx)
	joined := record.Attempt{Number: len(d.run.Attempts) + 1, Status: record.AttemptPending, Parent: d.run.BaseSHA, Tree: d.place.BaseTree}
	if candidate := d.run.Candidate(); candidate != nil {
		if err := d.site.restoreInRelay(ctx, d.run, candidate); err != nil {
			return result{}, err
		}
		joined.Tree = candidate.Tree
	}
	before := joined.Tree
	var runs []*record.Run
	for _, id := range tasksThatAre(d.run.Project, record.TaskFinished) {
		run, err := d.mergeTask(ctx, d.run.Project.Task(id), &joined)
		if err != nil {
			return result{}, fmt.Errorf("integrate the task %s: %w", id, err)
		}
		if runs, joined.Tasks = append(runs, run), append(joined.Tasks, id); len(joined.Conflicts) > 0 {
			break
		}
	}
	changed := joined.Tree != before || len(joined.Conflicts) > 0
	if changed {
		if err := d.admitTasks(ctx, &joined); err != nil {
			return result{}, err
		}
	}
	for _, id := range joined.Tasks {
		d.run.Project.Task(id).Status = record.TaskIntegrated
	}
	inheritDependencies(d.run, runs)
	summary := strings.Join(joined.Tasks, ", ")
	joined.Carried = "the tasks " + summary
	joined.Title, joined.Summary = describeProject(d.run)
	if err := implyArtifacts(d.run, runs); err != nil || !changed {
		return result{unfinished, summary + ": nothing new"}, err
	}
	if d.run.Attempts = append(d.run.Attempts, joined); len(joined.Conflicts) > 0 {
		return result{amend, summary + ", with conflicts in " + strings.Join(joined.Conflicts, ", ")}, nil
	}
	return result{proceed, summary}, nil
}

func (d *driver) mergeTask(ctx context.Context, task *record.ProjectTask, into *record.Attempt) (*record.Run, error) {
	run, err := d.controller.store.Load(task.Run)
	if err != nil || run.Tree == "" {
		return run, err
	}
	if err := checkPublishable(run); errors.As(err, new(*SetupError)) {
		return nil, err
	}
	base, err := d.site.baseOf(ctx, d.run, task)
	if err == nil {
		err = d.site.restoreInRelay(ctx, run, run.Candidate())
	}
	if err == nil {
		into.Tree, into.Conflicts, err = d.site.relay.Merge(ctx, base, into.Tree, run.Tree)
	}
	return run, err
}

// admitTasks holds the whole to the limits of any change.
func (d *driver) admitTasks(ctx context.Context, joined *record.Attempt) error {
	if joined.Tree == d.place.BaseTree && len(joined.Conflicts) == 0 {
		return startAgain{fmt.Errorf("%s would undo all that the other tasks did: say in the goal which is wanted", strings.Join(joined.Tasks, ", "))}
	}
	if err := d.admit(ctx, d.place.Workspace, joined); err != nil || joined.Patch != "" {
		return err
	}
	return startAgain{fmt.Errorf("the tasks cannot be one change: %s. Each task's run keeps its patch; split the goal in two", messagesOf(joined.Violations))}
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

// describeProject words the change as its commit does.
func describeProject(run *record.Run) (title, summary string) {
	goal := latest[role.Breakdown](run)
	summary = goal.Summary + "\n"
	for _, task := range run.Project.Tasks {
		if mark, shown := map[record.TaskStatus]string{record.TaskIntegrated: "", record.TaskLeftOut: "Not done: "}[task.Status]; shown {
			summary += "\n- " + mark + task.Title
		}
	}
	return markdown.OneLine(goal.Title), summary
}

// implyArtifacts adds the tasks' own to those by which the whole is repaired and judged.
func implyArtifacts(project *record.Run, tasks []*record.Run) (err error) {
	var assessment role.Assessment
	var spec role.Specification
	var plan role.Plan
	kinds := []string{"", "docs", "chore", "refactor", "bug", "feature"} // The last asks the most of a proof.
	for _, run := range append([]*record.Run{project}, tasks...) {
		a, s, p := latest[role.Assessment](run), latest[role.Specification](run), latest[role.Plan](run)
		if a == nil || s == nil || p == nil {
			continue
		}
		assessment.Kind = kinds[max(slices.Index(kinds, assessment.Kind), slices.Index(kinds, a.Kind))]
		assessment.Complexity, assessment.Risk = max(assessment.Complexity, a.Complexity), max(assessment.Risk, run.Risk)
		spec.AcceptanceCriteria, spec.Constraints = union(spec.AcceptanceCriteria, s.AcceptanceCriteria), union(spec.Constraints, s.Constraints)
		spec.Assumptions, plan.Scope, plan.Dependencies = union(spec.Assumptions, s.Assumptions), union(plan.Scope, p.Scope), union(plan.Dependencies, p.Dependencies)
	}
	title, summary := describeProject(project)
	assessment.Decision, assessment.Summary, spec.Problem = role.Accept, title, project.Task.Title
	plan.Summary, plan.TestStrategy = "The tasks are done, and each was reviewed. Make them work as one change.", "Keep every task's tests."
	project.Risk, project.Implied = assessment.Risk, map[string]json.RawMessage{}
	for _, artifact := range []role.Artifact{assessment, spec, plan, role.Implementation{Outcome: role.Changed, Title: title, Summary: summary}} {
		if project.Implied[artifact.Role()], err = json.Marshal(artifact); err != nil {
			break
		}
	}
	return err
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
