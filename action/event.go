package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gh-factory/action/internal/toolkit"
	"gh-factory/controller"
	"gh-factory/controller/record"
)

type repository struct {
	FullName string `json:"full_name"`
}

// event is what the action reads of any payload.
type event struct {
	Action string
	Sender struct{ Login, Type string }
	Label  struct{ Name string }
	Issue  struct {
		Number      int
		UpdatedAt   time.Time `json:"updated_at"`
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		ID        int64
		Body      string
		CreatedAt time.Time `json:"created_at"`
	}
	Review struct {
		ID          int64
		State, Body string
		SubmittedAt time.Time `json:"submitted_at"`
	}
	PullRequest struct {
		Number int
		Labels []struct{ Name string }
		Head   struct {
			Repo repository
			SHA  string
		}
	} `json:"pull_request"`
	WorkflowRun struct {
		ID         int64
		Attempt    int `json:"run_attempt"`
		Conclusion string
		Branch     string     `json:"head_branch"`
		Commit     string     `json:"head_sha"`
		Source     repository `json:"head_repository"`
	} `json:"workflow_run"`
	Inputs struct{ Issue, Title, Description, Task dispatchInput }
}

// dispatchInput is a string, or a number where the workflow declares one.
type dispatchInput string

func (d *dispatchInput) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(d)) != nil {
		*d = dispatchInput(data)
	}
	return nil
}

func ignoredf(format string, args ...any) error {
	return &controller.IgnoredError{Reason: fmt.Sprintf(format, args...)}
}

func setupErrorf(format string, args ...any) error {
	return &controller.SetupError{Err: fmt.Errorf(format, args...)}
}

func readPayload(r *toolkit.Runner) (e event, err error) {
	payload, err := os.ReadFile(r.Getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(payload, &e)
	}
	if err != nil {
		return e, setupErrorf("read the event: %w", err)
	}
	return e, nil
}

// readEvent asks nothing of GitHub, so an event that is none of gh-factory's business ends at once.
func readEvent(r *toolkit.Runner, in inputs) (controller.Trigger, error) {
	e, err := readPayload(r)
	if err != nil {
		return controller.Trigger{}, err
	}
	t := controller.Trigger{
		Repository: r.Getenv("GITHUB_REPOSITORY"), Request: in.request, Label: in.label,
	}
	t.SetActor(cmp.Or(e.Sender.Login, r.Getenv("GITHUB_ACTOR")), e.Sender.Type == "Bot", in.bots)

	kind := strings.TrimSpace(r.Getenv("GITHUB_EVENT_NAME") + " " + e.Action)
	read, known := map[string]func(*controller.Trigger) error{
		controller.LabelEvent: e.labelled, controller.CommentEvent: e.commented, "pull_request_review submitted": e.reviewed,
		"pull_request_review_comment created": e.commentedInThread, "workflow_run completed": e.checked, "workflow_dispatch": e.dispatched,
	}[kind]
	if !known {
		return t, ignoredf("gh-factory does not act on the event %q", kind)
	}
	err = read(&t)
	// A person who has a workflow run again is asking again.
	attempt := cmp.Or(r.Getenv("GITHUB_RUN_ATTEMPT"), controller.FirstAttempt)
	t.Delivery = controller.Delivery(kind, cmp.Or(t.Delivery, r.Getenv("GITHUB_RUN_ID")), attempt)
	t.Labelled = kind == controller.LabelEvent && attempt == controller.FirstAttempt
	return t, err
}

func (e event) labelled(t *controller.Trigger) error {
	if !strings.EqualFold(e.Label.Name, t.Label) {
		return ignoredf("the label that was added is %q, not %q", e.Label.Name, t.Label)
	}
	t.Command, t.Issue, t.Since, t.Delivery = controller.CommandRetry, e.Issue.Number, e.Issue.UpdatedAt, e.Issue.UpdatedAt.Format(time.RFC3339)
	return nil
}

const noCommand = "the comment does not start with /factory and approve, answer, revise, retry or cancel, and is no request on a pull request"

func (e event) commented(t *controller.Trigger) error {
	if !t.ReadCommand(e.Comment.Body) && (e.Issue.PullRequest == nil || !t.ReadRemark(e.Comment.Body)) {
		return ignoredf(noCommand)
	}
	t.Since, t.Delivery = e.Comment.CreatedAt, strconv.FormatInt(e.Comment.ID, 10)
	if e.Issue.PullRequest != nil {
		t.Pull = e.Issue.Number
	} else {
		t.Issue = e.Issue.Number
	}
	return nil
}

func (e event) commentedInThread(t *controller.Trigger) error {
	switch {
	case !t.ReadCommand(e.Comment.Body) && !t.ReadRemark(e.Comment.Body):
		return ignoredf(noCommand)
	case !strings.EqualFold(e.PullRequest.Head.Repo.FullName, t.Repository):
		return ignoredf("the pull request comes from a fork, for which this event has no write token: comment in its conversation")
	}
	t.Pull, t.Since, t.Delivery = e.PullRequest.Number, e.Comment.CreatedAt, strconv.FormatInt(e.Comment.ID, 10)
	return nil
}

func (e event) reviewed(t *controller.Trigger) error {
	switch asks := t.ReadCommand(e.Review.Body) || t.ReadRemark(e.Review.Body); {
	case asks && strings.EqualFold(e.Review.State, "approved"):
		return ignoredf("a review that approves does not request changes, whatever it says: ask in a comment")
	case !strings.EqualFold(e.Review.State, "changes_requested") && (!asks || !strings.EqualFold(e.Review.State, "commented")):
		return ignoredf("the review does not request changes")
	case !strings.EqualFold(e.PullRequest.Head.Repo.FullName, t.Repository):
		return ignoredf("the pull request comes from a fork")
	}
	t.Pull, t.Since, t.Delivery = e.PullRequest.Number, e.Review.SubmittedAt, strconv.FormatInt(e.Review.ID, 10)
	return nil
}

func (e event) checked(t *controller.Trigger) error {
	run := e.WorkflowRun
	if !strings.EqualFold(run.Source.FullName, t.Repository) {
		return ignoredf("the workflow ran for a fork")
	}
	t.Command, t.Branch, t.Commit, t.Delivery = controller.CommandCI, run.Branch, run.Commit, fmt.Sprint(run.ID, run.Attempt)
	t.Failed = run.Conclusion == "failure" || run.Conclusion == "timed_out"
	return nil
}

func (e event) dispatched(t *controller.Trigger) error {
	issue, title, description := strings.TrimSpace(string(e.Inputs.Issue)), string(e.Inputs.Title), string(e.Inputs.Description)
	t.Command, t.Task, t.Since = controller.CommandRetry, strings.TrimSpace(string(e.Inputs.Task)), time.Now()
	switch hasText := strings.TrimSpace(title+description) != ""; {
	case t.Task != "" && issue == "" && !hasText:
		t.Command = controller.CommandContinue
	case t.Task != "":
		if issue != "" || strings.TrimSpace(title) != "" || !t.ReadCommand(description) {
			return setupErrorf("the workflow's inputs: with a task, give only a description that is a command, such as /factory retry")
		}
	case (issue != "") == hasText:
		return setupErrorf("the workflow's inputs: give either an issue's number, or a title and a description")
	case hasText:
		t.Request.Task = record.Task{Title: title, Description: description}
	default:
		number := regexp.MustCompile(`(?i)^(?:#|https?://[^/]+/` + regexp.QuoteMeta(t.Repository) + `/issues/)?(\d{1,9})$`).FindStringSubmatch(issue)
		if number != nil {
			t.Issue, _ = strconv.Atoi(number[1])
		}
		if t.Issue == 0 {
			return setupErrorf("the workflow's inputs: %.80q is not an issue of this repository: give its number", issue)
		}
	}
	return nil
}
