package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/go-github/v66/github"
)

// WorkflowRun is one run of a workflow.
type WorkflowRun struct {
	// ID is 0 where the server does not say which run a dispatch started. URL is then the workflow's page.
	ID  int64  `json:"workflow_run_id"`
	URL string `json:"html_url"`
	// Conclusion is empty until it has ended.
	Conclusion string `json:"-"`
}

// Dispatch starts a workflow on the default branch. A server error is not retried, as that could start it twice.
func (c *Client) Dispatch(ctx context.Context, repository Repository, file string, inputs map[string]string) (WorkflowRun, error) {
	wanted := struct {
		Ref     string            `json:"ref"`
		Inputs  map[string]string `json:"inputs"`
		Details bool              `json:"return_run_details,omitempty"`
	}{repository.DefaultBranch, inputs, true}
	run := WorkflowRun{URL: c.webURL(repository.Repo, "actions", "workflows", file)}
	path := fmt.Sprintf("repos/%s/actions/workflows/%s/dispatches", repository, url.PathEscape(file))
	err := c.do(ctx, "start the workflow "+file, func() error {
		_, err := c.send(ctx, http.MethodPost, path, wanted, &run)
		if says(err, "return_run_details") { // An older server.
			wanted.Details = false
			_, err = c.send(ctx, http.MethodPost, path, wanted, &run)
		}
		if _, limited := errors.AsType[*rateLimit](err); err != nil && !limited && (statusOf(err) == 0 || statusOf(err) >= http.StatusInternalServerError) {
			return &statusError{http.StatusConflict, describe(err) + "\nIt may have started all the same: see " + run.URL}
		}
		return err
	})
	err = advise(err, "Run gh factory init, and commit its workflow to the default branch.", http.StatusNotFound)
	return run, advise(err, "The token needs write access to actions (actions: write in a workflow).", http.StatusForbidden)
}

// WorkflowRun takes a run that was deleted for a cancelled one.
func (c *Client) WorkflowRun(ctx context.Context, repo Repo, id int64) (WorkflowRun, error) {
	found, err := call(ctx, c, "read the workflow run", func() (*github.WorkflowRun, error) {
		return withoutResponse(c.rest.Actions.GetWorkflowRunByID(ctx, repo.Owner, repo.Name, id))
	})
	run := WorkflowRun{ID: id, URL: c.WorkflowRunURL(repo, id)}
	if statusOf(err) == http.StatusNotFound {
		run.Conclusion, err = "cancelled", nil
	} else if found.GetStatus() == "completed" {
		run.Conclusion = cmp.Or(found.GetConclusion(), "completed")
	}
	return run, err
}

// WorkflowRunURL is a workflow run's page.
func (c *Client) WorkflowRunURL(repo Repo, id int64) string {
	return c.webURL(repo, "actions", "runs", strconv.FormatInt(id, 10))
}

// CancelWorkflowRun is content with a run that has ended.
func (c *Client) CancelWorkflowRun(ctx context.Context, repo Repo, id int64) error {
	return c.do(ctx, "cancel the workflow run", func() error {
		_, err := c.rest.Actions.CancelWorkflowRunByID(ctx, repo.Owner, repo.Name, id)
		if _, accepted := errors.AsType[*github.AcceptedError](err); accepted || statusOf(err) == http.StatusConflict {
			return nil
		}
		return err
	})
}

// Artifacts lists the ids of those with the name that have not expired. Any workflow, even a fork's, may have made one.
func (c *Client) Artifacts(ctx context.Context, repo Repo, name string) (ids []int64, _ error) {
	pages, err := call(ctx, c, "list the artifacts", func() ([]github.ArtifactList, error) {
		return getPages[github.ArtifactList](ctx, c, fmt.Sprintf("repos/%s/actions/artifacts?name=%s", repo, url.QueryEscape(name)))
	})
	for _, page := range pages {
		for _, artifact := range page.Artifacts {
			if !artifact.GetExpired() {
				ids = append(ids, artifact.GetID())
			}
		}
	}
	return ids, advise(err, "The token needs read access to actions (actions: read in a workflow).", http.StatusForbidden)
}

// Artifact returns an artifact's zip file, cut off at limit.
func (c *Client) Artifact(ctx context.Context, repo Repo, id, limit int64) ([]byte, error) {
	return call(ctx, c, "download the artifact", func() ([]byte, error) {
		request, err := c.rest.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/actions/artifacts/%d/zip", repo, id), nil)
		if err != nil {
			return nil, err
		}
		response, err := c.rest.BareDo(ctx, request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return io.ReadAll(io.LimitReader(response.Body, limit))
	})
}
