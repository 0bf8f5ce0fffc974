package publish

import (
	"context"
	"errors"
	"fmt"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// description fits the run's account into frame.
func (pub *Publisher) description(frame string) (string, error) {
	run, err := pub.log.Public()
	if err != nil {
		return "", err
	}
	total := budget.TaskTally(run)
	total.Attempts += run.Project.Used().Attempts
	return page.Body(page.Facts{Run: run, Spec: role.Of(run).Spec, Total: total}, frame)
}

func (pub *Publisher) pullTemplate(ctx context.Context) (string, error) {
	const limit = 64 << 10
	files, err := pub.target.Staging.FilesIn(ctx, pub.run.BaseSHA, page.TemplateFolders()...)
	name := page.FindTemplate(files)
	if err != nil || name == "" {
		return "", err
	}
	content, err := pub.target.Clone.ReadFile(ctx, pub.run.BaseSHA, name, limit)
	if errors.Is(err, workspace.ErrTooLarge) {
		pub.log.Warn(name + " is over 64 KiB, and was left out of the pull request")
		return "", nil
	} else if err != nil {
		return "", err
	}
	return taskfile.Decode(content)
}

// redescribe keeps what people wrote around gh-factory's part of the description. A person's has no such part.
func (pub *Publisher) redescribe(ctx context.Context, pull forge.Pull) error {
	if pub.run.Guest() != nil {
		return pub.writeStatus(ctx)
	}
	body, err := pub.description(pull.Body)
	if err != nil || body == pull.Body {
		return err
	}
	return pub.target.GitHub.SetBody(ctx, pull.Reference, body)
}

// PostStatus only warns when it fails, as the work does not depend on it.
func (pub *Publisher) PostStatus(ctx context.Context) {
	if err := pub.writeStatus(ctx); err != nil {
		pub.log.Warn("the status comment is behind: " + err.Error())
	}
}

// writeStatus writes the one comment. On a person's pull request, that also holds the proof, and one that offers a patch is left for good.
func (pub *Publisher) writeStatus(ctx context.Context) error {
	var where forge.Reference
	switch {
	case pub.run.Task.Issue != nil:
		where = forge.ReferenceOf(pub.run.Task.Issue)
	case pub.run.Guest() != nil || pub.venue.WorkflowRun != 0 && pub.run.PullRequest != nil:
		where = pub.pullReference()
	default:
		return nil
	}
	run, err := pub.log.Public()
	if err != nil {
		return err
	}
	status := page.Status{Run: run}
	if run.State.Ended() && run.NextStep.Resumes() {
		status.Command = stop.Line(stop.Command(run, run.NextStep)...) // Without this machine's flags.
	}
	if pub.venue.WorkflowRun != 0 {
		status.Log = pub.target.GitHub.WorkflowRunURL(pub.target.Repo.Repo, pub.venue.WorkflowRun)
	}
	if pub.venue.HearsComments {
		status.Comments = CommentsFor(run)
	}
	if run.Guest() != nil {
		if status.Account, err = pub.guestAccount(ctx, run); err != nil {
			return err
		}
	}
	text, err := status.Text()
	if err != nil {
		return err
	}
	if guest := run.Guest(); guest != nil && guest.Offers > 0 {
		return pub.target.GitHub.Notify(ctx, where, fmt.Sprint(run.Publishing.Task, "-", guest.Offers), text)
	}
	return pub.target.GitHub.SetStatus(ctx, where, text, run.Runtime == record.RuntimeFake)
}

// CommentsFor lists the comments with which a writer can take the run on.
func CommentsFor(run *record.Run) (comments []string) {
	if !run.State.Ended() || run.State == record.Done || run.State == record.Waiting && !pipeline.OnGitHub(run) {
		return nil
	}
	if run.Hold != nil && len(run.Hold.Subjects) > 0 {
		comments = append(comments, "/factory approve")
	}
	if pipeline.TakesAnswer(run) {
		comments = append(comments, "/factory answer YOUR ANSWER")
	}
	if comments == nil {
		return []string{"/factory retry"}
	}
	return comments
}
