package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"
)

// ErrNoPastIssue says that a number leads to no issue whose text of that time can be had.
var ErrNoPastIssue = errors.New("no issue of that time")

// item is an issue or a pull request. It is zero for a number that is neither.
type item struct {
	Kind, Title, Body, URL  string
	CreatedAt, LastEditedAt time.Time
	Closes                  connection[struct {
		Number int
		URL    string
	}]
}

func (c *Client) item(ctx context.Context, ref Reference) (item, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) { item: issueOrPullRequest(number: $number) {
		kind: __typename ... on Issue { createdAt title body url lastEditedAt } ... on PullRequest { createdAt closes: closingIssuesReferences(first: 10) { nodes { number url } } } } } }`
	var answer struct{ Repository struct{ Item item } }
	err := c.do(ctx, fmt.Sprintf("read %s#%d", ref.Repo, ref.Number), func() error {
		err := c.graphQL.DoWithContext(ctx, query, ref.variables(), &answer)
		if failure, ok := errors.AsType[*api.GraphQLError](err); ok && len(failure.Errors) == 1 && failure.Errors[0].Type == "NOT_FOUND" {
			return nil
		}
		return err
	})
	return answer.Repository.Item, err
}

// ClosedBy lists the issues of its own repository that a pull request closes, and says when it was opened. An issue stands for itself, with no time.
func (c *Client) ClosedBy(ctx context.Context, ref Reference) (issues []int, opened time.Time, _ error) {
	item, err := c.item(ctx, ref)
	if item.Kind == "Issue" {
		return []int{ref.Number}, opened, err
	}
	for _, closed := range item.Closes.Nodes {
		if strings.Contains(strings.ToLower(closed.URL), "/"+strings.ToLower(ref.Repo.String())+"/issues/") {
			issues = append(issues, closed.Number)
		}
	}
	return issues, item.CreatedAt, err
}

// IssueBefore reads an issue as it stood before a time. A comment that was edited since is counted as left out.
func (c *Client) IssueBefore(ctx context.Context, ref Reference, before time.Time) (issue Issue, _ error) {
	item, err := c.item(ctx, ref)
	if err != nil {
		return issue, err
	} else if item.Kind != "Issue" || item.CreatedAt.After(before) {
		return issue, ErrNoPastIssue
	}
	doing := fmt.Sprintf("read the history of %s#%d", ref.Repo, ref.Number)
	issue = Issue{Title: item.Title, Body: item.Body, URL: item.URL}
	if item.LastEditedAt.After(before) {
		issue.Body, err = c.bodyBefore(ctx, doing, ref, before)
	}
	if err == nil {
		err = c.undoRenames(ctx, doing, ref, before, &issue)
	}
	if err == nil {
		err = c.addCommentsBefore(ctx, doing, ref, before, &issue)
	}
	return issue, err
}

// bodyBefore relies on an edit's diff being the whole text after it, and on the first text being listed too.
func (c *Client) bodyBefore(ctx context.Context, doing string, ref Reference, before time.Time) (string, error) {
	type edit struct {
		EditedAt, DeletedAt time.Time
		Diff                string
	}
	edits, err := issueList[edit](ctx, c, doing, ref, `userContentEdits(first: 100, after: $after) { nodes { editedAt deletedAt diff } `+pageInfo+` }`)
	if err != nil {
		return "", err
	}
	if edits = slices.DeleteFunc(edits, func(e edit) bool { return e.EditedAt.After(before) }); len(edits) > 0 {
		if last := slices.MaxFunc(edits, func(a, b edit) int { return a.EditedAt.Compare(b.EditedAt) }); last.DeletedAt.IsZero() {
			return last.Diff, nil
		}
	}
	return "", ErrNoPastIssue
}

func (c *Client) undoRenames(ctx context.Context, doing string, ref Reference, before time.Time, issue *Issue) error {
	type rename struct {
		CreatedAt     time.Time
		PreviousTitle string
	}
	renames, err := issueList[rename](ctx, c, doing, ref,
		`timelineItems(first: 100, after: $after, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt previousTitle } } `+pageInfo+` }`)
	if i := slices.IndexFunc(renames, func(r rename) bool { return r.CreatedAt.After(before) }); i >= 0 {
		issue.Title = renames[i].PreviousTitle
	}
	return err
}

func (c *Client) addCommentsBefore(ctx context.Context, doing string, ref Reference, before time.Time, issue *Issue) error {
	comments, err := call(ctx, c, doing, func() ([]post, error) { return c.comments(ctx, ref) })
	for _, comment := range comments {
		if comment.at.After(before) {
			continue
		}
		if err := c.addComment(ctx, ref.Repo, issue, comment, comment.edited.After(before)); err != nil {
			return err
		}
	}
	return err
}
