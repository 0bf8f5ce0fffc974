package controller

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

const (
	branchPrefix    = "factory/"
	rehearsalPrefix = "rehearsal-"
	// Even a task's first branch is numbered: git would read factory/TASK as the ledger, refs/factory/TASK.
	branchNumber = "-v"
)

func slug(words string) string {
	const longest = 40
	parts := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(text.RemoveDiacritics(words)), -1)
	return cmp.Or(strings.TrimSuffix(fmt.Sprintf("%.*s", longest, strings.Join(parts, "-")), "-"), "change")
}

func runSlug(id, title string) string {
	const idSuffix = 4
	return slug(title) + "-" + id[max(0, len(id)-idSuffix):]
}

// taskKey is the same for every run of an issue. A rehearsal has its own, and so uses up no issue.
func taskKey(run *record.Run, repo forge.Repo) string {
	key := runSlug(run.ID, run.Task.Title)
	if issue := run.Task.Issue; issue != nil {
		key = fmt.Sprint("issue-", issue.Number)
		if elsewhere := forge.RepoNamed(issue.Repository); !elsewhere.Is(repo) {
			key += "-" + slug(elsewhere.String())
		}
	}
	if run.Runtime == record.RuntimeFake {
		return rehearsalPrefix + key
	}
	// Only a rehearsal's name may start as one does.
	return strings.Replace("^"+key, "^"+rehearsalPrefix, "^task-"+rehearsalPrefix, 1)[1:]
}

// taskOfBranch is empty for a branch that is not gh-factory's.
func taskOfBranch(branch string) string {
	match := regexp.MustCompile(`^` + branchPrefix + `([a-z0-9-]+)` + branchNumber + `\d+$`).FindStringSubmatch(branch)
	if match == nil {
		return ""
	}
	return match[1]
}

func proposalOf(p *record.Publishing) forge.Proposal {
	return forge.Proposal{Repo: forge.RepoNamed(p.Repository), Source: forge.RepoNamed(p.PushRepository), Branch: p.Branch, Base: p.BaseBranch}
}

// chooseBranch takes the task's first branch that has never had a pull request, and holds no commit but the task's own.
func (c *Controller) chooseBranch(ctx context.Context, s *site, run *record.Run, book *ledger) error {
	const most = 100
	p := run.Publishing
	proposal := proposalOf(p)
	blocker := strings.TrimSuffix(branchPrefix, "/")
	if found, err := s.github.Fetch(ctx, s.relay, proposal.Source, "refs/heads/"+blocker); err != nil || found != "" {
		return cmp.Or(err, fmt.Errorf("%s has a branch named %s, beside which git allows no %sTASK: rename it", proposal.Source, blocker, branchPrefix))
	}
	for n := 1; n <= most; n++ {
		proposal.Branch = fmt.Sprint(branchPrefix, p.Task, branchNumber, n)
		pulls, err := s.github.PullsOf(ctx, proposal)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Open }); i >= 0 {
			return fmt.Errorf("the task has an open pull request, %s: close it to start afresh, or go on with %s",
				pulls[i].URL, c.commandLine([]string{"revise", pulls[i].URL}))
		}
		if len(pulls) > 0 || proposal.Branch == p.BaseBranch {
			continue
		}
		head, err := s.github.Fetch(ctx, s.relay, proposal.Source, "refs/heads/"+proposal.Branch)
		if err != nil {
			return err
		}
		if head == "" || slices.Contains(book.Commits, head) {
			p.Branch, p.Head = proposal.Branch, head
			return nil
		}
	}
	return fmt.Errorf("the task has used %d branches: open a new issue for it", most)
}

// mergeBase fetches a shallow clone's history when that is what it lacks. branch is the base on GitHub.
func (s *site) mergeBase(ctx context.Context, a, b, branch string) (string, error) {
	sha, err := s.relay.MergeBase(ctx, a, b)
	if err != nil || sha != "" || !s.relay.Shallow() {
		return sha, err
	}
	if err := s.github.Deepen(ctx, s.relay, s.repo.Repo, "refs/heads/"+branch); err != nil {
		return "", err
	}
	return s.relay.MergeBase(ctx, a, b)
}

// contains reports whether commit is in the history of tip.
func (s *site) contains(ctx context.Context, tip, commit, branch string) (bool, error) {
	if tip == "" || !s.relay.Has(ctx, commit) {
		return false, nil
	}
	sha, err := s.mergeBase(ctx, tip, commit, branch)
	return sha == commit, err
}

func (s *site) fetchBase(ctx context.Context, branch string) (string, error) {
	tip, err := s.github.Fetch(ctx, s.relay, s.repo.Repo, "refs/heads/"+branch)
	if err == nil && tip == "" {
		err = fmt.Errorf("%s no longer has the base branch %s: restore it", s.repo, branch)
	}
	return tip, err
}

func isTaskKey(text string) bool {
	return text != "" && taskOfBranch(branchPrefix+text+branchNumber+"1") == text
}
