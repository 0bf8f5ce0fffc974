package controller

import (
	"context"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/record"
)

// postStatus only warns when it fails, as the work does not depend on it.
// A job's task without an issue has its status on its pull request, where commands are given.
func (d *driver) postStatus(ctx context.Context) {
	var where forge.Reference
	job := d.controller.options.Job
	switch {
	case d.run.Task.Issue != nil:
		where = referenceOf(d.run.Task.Issue)
	case job != nil && d.run.PullRequest != nil:
		where = d.pullReference()
	default:
		return
	}
	run, err := d.publicRun()
	var text string
	if err == nil {
		status := page.Status{Run: run, Command: publicCommand(run)}
		if job != nil {
			status.Log = d.site.github.WorkflowRunURL(d.site.repo.Repo, job.WorkflowRun)
		}
		if job != nil || d.controller.worker != nil {
			status.Comments = CommentsFor(run)
		}
		text, err = status.Text()
	}
	if err == nil {
		err = d.site.github.SetStatus(ctx, where, text, run.Runtime == record.RuntimeFake)
	}
	if err != nil {
		d.warn("the status comment is behind: " + err.Error())
	}
}

// publicCommand is the next command without its paths, if it makes sense without them.
func publicCommand(run *record.Run) string {
	if !run.State.Ended() || !resumes(run) {
		return ""
	}
	return withoutLocalFlags(run.Next)
}

// CommentsFor lists the comments with which a writer can take the run on.
func CommentsFor(run *record.Run) (comments []string) {
	if !run.State.Ended() || run.State == record.Done || run.State == record.Waiting && !onGitHub(run) {
		return nil
	}
	if run.Hold != nil && len(run.Hold.Subjects) > 0 {
		comments = append(comments, "/factory approve")
	}
	if run.Hold != nil && takesAnswer(run, *run.Hold) {
		comments = append(comments, "/factory answer YOUR ANSWER")
	}
	if comments == nil {
		return []string{"/factory retry"}
	}
	return comments
}
