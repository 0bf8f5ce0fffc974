package controller

import (
	"context"
	"fmt"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// split turns a project's goal into its tasks, and shows them.
func (d *driver) split(ctx context.Context) (result, error) {
	breakdown, err := consult[role.Breakdown](ctx, d, d.run.Settings.Models.Planner)
	if err != nil {
		return result{}, err
	}
	if len(breakdown.Questions) > 0 {
		return result{}, &hold{Hold: record.Hold{
			Cause: record.CauseQuestions, Reason: "the planner has questions: " + breakdown.Summary, Questions: breakdown.Questions,
		}}
	}
	p := d.run.Project
	p.Tasks = nil
	for _, part := range breakdown.Ordered() {
		task := record.ProjectTask{
			ID: part.ID, Title: markdown.OneLine(part.Title), Description: part.Description, DependsOn: part.DependsOn, Status: record.TaskPending,
		}
		p.Tasks = append(p.Tasks, task)
		d.note("%s", headline(task))
	}
	return result{proceed, text.Pluralize(len(p.Tasks), "task") + ": " + breakdown.Title}, nil
}

func headline(task record.ProjectTask) string {
	if len(task.DependsOn) == 0 {
		return task.ID + ": " + task.Title
	}
	return fmt.Sprintf("%s, after %s: %s", task.ID, strings.Join(task.DependsOn, ", "), task.Title)
}

// checkConfirmed holds a project whose owner asked to see its tasks first. Each new split needs its own approval.
func checkConfirmed(run *record.Run) error {
	subject := fmt.Sprint("breakdown ", len(run.Finished(role.ProjectPlanner)))
	if !run.Project.Confirm || run.Approved(subject) {
		return nil
	}
	reason := "the tasks await your approval"
	for _, task := range run.Project.Tasks {
		reason += "\n" + headline(task) + "\n  " + markdown.OneLine(task.Description)
	}
	return &hold{Hold: record.Hold{Cause: record.CauseBreakdown, Reason: reason, Subjects: []string{subject}}}
}
