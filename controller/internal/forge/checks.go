package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"

	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// Check is one piece of a commit's CI: a check run, a commit status, or a workflow run that has no job to show.
type Check struct {
	Name, URL string
	State     record.CheckState
	// Summary is what the check says of itself.
	Summary string

	checkRun, job, suite int64
	// series is the same for checks that take each other's place: one workflow on one event, or one app.
	series string
}

// Checks lists all CI of exactly this commit.
func (c *Client) Checks(ctx context.Context, repo Repo, sha string) ([]Check, error) {
	checks, err := call(ctx, c, "read the checks", func() ([]Check, error) {
		// Workflows come first: one that ends meanwhile then counts as pending, and no late job is missed.
		workflows, workflowsErr := c.workflowRuns(ctx, repo, sha)
		if workflowsErr != nil && !isHidden(workflowsErr) {
			return nil, workflowsErr
		}
		ci := slices.DeleteFunc(slices.Clone(workflows), func(run *github.WorkflowRun) bool { return !isCI(run) })
		checks, err := c.checkRuns(ctx, repo, sha)
		// A fine-grained token cannot be given the permission for checks.
		if isHidden(err) && workflowsErr == nil {
			checks, err = c.jobs(ctx, repo, ci)
		}
		if err != nil {
			return nil, err
		}
		checks = placeInWorkflows(checks, workflows)
		statuses, err := c.statuses(ctx, repo, sha)
		return withoutReplaced(slices.Concat(checks, withoutJobs(ci, checks), statuses)), err
	})
	return checks, advise(err, "The token needs read access to checks, actions and commit statuses (checks, actions and statuses: read in a workflow).", http.StatusForbidden)
}

// WorkflowFile is the name under which init writes gh-factory's own workflow.
const WorkflowFile = "factory.yml"

// isCI leaves out workflow runs that GitHub pins to a commit though they are not about it, such as gh-factory's own.
func isCI(run *github.WorkflowRun) bool {
	return path.Base(run.GetPath()) != WorkflowFile &&
		!slices.Contains(strings.Fields("issues issue_comment pull_request_review pull_request_review_comment schedule workflow_run"), run.GetEvent())
}

// placeInWorkflows gives each job the series of its workflow run, and drops it if that run is no CI.
func placeInWorkflows(checks []Check, runs []*github.WorkflowRun) (kept []Check) {
	for _, check := range checks {
		if i := slices.IndexFunc(runs, func(run *github.WorkflowRun) bool { return check.suite != 0 && run.GetCheckSuiteID() == check.suite }); i >= 0 {
			if !isCI(runs[i]) {
				continue
			}
			check.series = fmt.Sprint(runs[i].GetWorkflowID(), " ", runs[i].GetEvent())
		}
		kept = append(kept, check)
	}
	return kept
}

func stateOf(status, conclusion string) record.CheckState {
	switch cmp.Or(conclusion, status) {
	case "success", "neutral":
		return record.CheckPassed
	case "skipped":
		return record.CheckSkipped
	case "failure", "timed_out":
		return record.CheckFailed
	case "cancelled", "stale":
		return record.CheckCancelled
	case "action_required", "waiting":
		return record.CheckAwaitingApproval
	case "startup_failure":
		return record.CheckInfrastructure
	}
	return record.CheckPending
}

var (
	calledOff = lazy.Regexp(`(?i)\b(aborted|cancell?ed)\b`)
	// notBuilt is Jenkins's wording for a build that has no result.
	notBuilt = lazy.Regexp(`Something is wrong with the build`)
)

// stateOfStatus takes error for a failure, as Jenkins reports a failed build so. A status has
// no state for a build that was stopped, so that is error too, and only the description tells.
func stateOfStatus(status *github.RepoStatus) record.CheckState {
	switch {
	case status.GetState() != "error":
		return stateOf(status.GetState(), "")
	case calledOff().MatchString(status.GetDescription()):
		return record.CheckCancelled
	case notBuilt().MatchString(status.GetDescription()):
		return record.CheckInfrastructure
	}
	return record.CheckFailed
}

func (c *Client) checkRuns(ctx context.Context, repo Repo, sha string) ([]Check, error) {
	return allPages(func(page github.ListOptions) (checks []Check, _ *github.Response, _ error) {
		list, response, err := c.rest.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, sha, &github.ListCheckRunsOptions{ListOptions: page})
		for _, run := range cmp.Or(list, &github.ListCheckRunsResults{}).CheckRuns {
			output := run.GetOutput()
			check := Check{
				Name: run.GetName(), URL: run.GetHTMLURL(), State: stateOf(run.GetStatus(), run.GetConclusion()), checkRun: run.GetID(),
				suite:   run.GetCheckSuite().GetID(),
				Summary: strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()),
			}
			if run.GetApp().GetSlug() == "github-actions" {
				check.job = run.GetID()
			} else {
				check.series = run.GetApp().GetSlug()
			}
			checks = append(checks, check)
		}
		return checks, response, err
	})
}

func (c *Client) workflowRuns(ctx context.Context, repo Repo, sha string) ([]*github.WorkflowRun, error) {
	return allPages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		list, response, err := c.rest.Actions.ListRepositoryWorkflowRuns(ctx, repo.Owner, repo.Name, &github.ListWorkflowRunsOptions{HeadSHA: sha, ListOptions: page})
		return cmp.Or(list, &github.WorkflowRuns{}).WorkflowRuns, response, err
	})
}

func (c *Client) jobs(ctx context.Context, repo Repo, workflows []*github.WorkflowRun) (checks []Check, _ error) {
	for _, workflow := range workflows {
		jobs, err := allPages(func(page github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
			list, response, err := c.rest.Actions.ListWorkflowJobs(ctx, repo.Owner, repo.Name, workflow.GetID(), &github.ListWorkflowJobsOptions{ListOptions: page})
			return cmp.Or(list, &github.Jobs{}).Jobs, response, err
		})
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			checks = append(checks, Check{Name: job.GetName(), URL: job.GetHTMLURL(), State: stateOf(job.GetStatus(), job.GetConclusion()), job: job.GetID(), suite: workflow.GetCheckSuiteID()})
		}
	}
	return checks, nil
}

// withoutJobs returns the workflow runs whose state no job shows: those with
// jobs yet to be made, those that await approval, and those that could not start.
func withoutJobs(workflows []*github.WorkflowRun, jobs []Check) (checks []Check) {
	for _, workflow := range workflows {
		state := stateOf(workflow.GetStatus(), workflow.GetConclusion())
		if state == record.CheckPassed || state == record.CheckSkipped {
			continue
		}
		shown := func(job Check) bool { return job.job != 0 && job.State == state }
		if slices.ContainsFunc(jobs, shown) {
			continue
		}
		if state == record.CheckFailed {
			state = record.CheckInfrastructure
		}
		// A run that a newer one of its workflow cancelled is no fault.
		replaced := func(other *github.WorkflowRun) bool {
			return other.GetWorkflowID() == workflow.GetWorkflowID() && other.GetConclusion() != "cancelled"
		}
		if state != record.CheckCancelled || !slices.ContainsFunc(workflows, replaced) {
			checks = append(checks, Check{Name: workflow.GetName(), URL: workflow.GetHTMLURL(), State: state})
		}
	}
	return checks
}

func (c *Client) statuses(ctx context.Context, repo Repo, sha string) ([]Check, error) {
	return allPages(func(page github.ListOptions) (checks []Check, _ *github.Response, _ error) {
		list, response, err := c.rest.Repositories.GetCombinedStatus(ctx, repo.Owner, repo.Name, sha, &page)
		for _, status := range cmp.Or(list, &github.CombinedStatus{}).Statuses {
			checks = append(checks, Check{Name: status.GetContext(), URL: status.GetTargetURL(), State: stateOfStatus(status), Summary: status.GetDescription()})
		}
		return checks, response, err
	})
}

// withoutReplaced drops a check that ran again, which GitHub does only within one suite: a later one of its
// series, or, for one that was cancelled, any of its name, as when a push and a pull request share a concurrency group.
func withoutReplaced(checks []Check) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(check Check) bool {
		return slices.ContainsFunc(checks, func(other Check) bool {
			later := check.series != "" && other.series == check.series && other.suite > check.suite
			return other.Name == check.Name && other.State != record.CheckCancelled && other.State != record.CheckSkipped &&
				(later || check.State == record.CheckCancelled)
		})
	})
}

// Annotations returns a check's failure messages, each with its place. There are none where the token cannot read them.
func (c *Client) Annotations(ctx context.Context, repo Repo, check Check) ([]string, error) {
	if check.checkRun == 0 {
		return nil, nil
	}
	found, err := call(ctx, c, "read the annotations of "+check.Name, func() ([]*github.CheckRunAnnotation, error) {
		return withoutResponse(c.rest.Checks.ListCheckRunAnnotations(ctx, repo.Owner, repo.Name, check.checkRun, &github.ListOptions{PerPage: perPage}))
	})
	if isHidden(err) {
		return nil, nil
	}
	var messages []string
	for _, note := range found {
		if note.GetAnnotationLevel() == "failure" {
			messages = append(messages, record.FindingState{Path: note.GetPath(), Line: note.GetStartLine()}.Place()+": "+note.GetMessage())
		}
	}
	return messages, err
}

// Log copies a job's log to a writer from open, which is called afresh for each try.
// It writes nothing for a check that is no job, or whose log is gone or hidden.
func (c *Client) Log(ctx context.Context, repo Repo, check Check, open func() io.Writer) error {
	if check.job == 0 {
		return nil
	}
	err := c.do(ctx, "read the log of "+check.Name, func() error {
		// The answer is a redirect to another host, to which the transport gives no token.
		_, err := c.send(ctx, http.MethodGet, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", repo, check.job), nil, open())
		return err
	})
	if isHidden(err) || statusOf(err) == http.StatusGone {
		return nil
	}
	return err
}
