package controller

import (
	"context"
	"fmt"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/record"
)

// taskFromIssue takes what a reader of the issue sees, less the comments of those who cannot write to the repository.
func (s *site) taskFromIssue(ctx context.Context, ref forge.Reference, publishes bool) (record.Task, error) {
	issue, err := s.github.Issue(ctx, ref)
	switch {
	case err != nil:
		return record.Task{}, asSetupError(err)
	case issue.IsPull:
		return record.Task{}, setupErrorf("%s is a pull request: to revise it, run gh factory revise %[1]s", issue.URL)
	case !issue.Open && publishes:
		return record.Task{}, setupErrorf("%s is closed: reopen it, or run with --pr=false", issue.URL)
	}
	if issue.LeftOut > 0 {
		s.warnings = append(s.warnings, "left out of the task: "+text.Pluralize(issue.LeftOut, "comment")+" by people without write access")
	}
	task := record.Task{
		Title: markdown.Visible(issue.Title), Description: markdown.Visible(unixLines(issue.Body)),
		Issue: &record.Issue{Repository: ref.Repo.Qualified(), Number: ref.Number, URL: issue.URL, Asked: page.Questions(issue.Status)},
	}
	if asked := task.Issue.Asked; len(asked) > 0 {
		task.Description += "\n\nAn earlier run asked:\n- " + strings.Join(asked, "\n- ")
	}
	for _, comment := range issue.Comments {
		task.Description += fmt.Sprintf("\n\nComment by %s, who has write access:\n%s", comment.Author, markdown.Visible(unixLines(comment.Text)))
	}
	if markdown.OneLine(task.Title) == "" {
		task.Title = fmt.Sprint("Issue ", ref.Number)
	}
	return tidyTask(task)
}

func referenceOf(issue *record.Issue) forge.Reference {
	return forge.Reference{Repo: forge.RepoNamed(issue.Repository), Number: issue.Number}
}
