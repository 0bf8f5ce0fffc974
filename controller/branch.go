package controller

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/record"
)

const (
	// branchPrefix is that of a local branch, which apply makes.
	branchPrefix    = "factory/"
	rehearsalPrefix = "rehearsal-"
	ledgersPrefix   = "refs/factory/"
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

// findTask is empty for a branch that is not gh-factory's. It asks the ledgers, not the settings,
// as another machine or an earlier template may have named the branch.
func (s *site) findTask(ctx context.Context, repo forge.Repo, branch string) (string, error) {
	tasks, err := s.github.RefsUnder(ctx, s.relay, repo, ledgersPrefix)
	if err != nil {
		return "", err
	}
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return !isTaskKey(task) || !strings.Contains(branch, task) })
	slices.SortFunc(tasks, func(a, b string) int { return len(b) - len(a) }) // issue-12 before issue-1
	for _, task := range tasks {
		if book, err := s.readLedger(ctx, &record.Publishing{PushRepository: repo.Qualified(), Task: task}); err != nil || book.Branch == branch {
			return task, err
		}
	}
	return naming.DefaultTask(branch), nil
}

// template prefers what a file at hand sets to what the run began with, as the rule that demands it may be news.
func (s *site) template(key, atHand, stored string) string {
	if slices.ContainsFunc(s.settings.Settings, func(setting config.Setting) bool { return setting.Key == key && setting.Source != "packaged" }) {
		return atHand
	}
	return stored
}

func (s *site) branchTemplate(run *record.Run) naming.Branch {
	return naming.Branch(s.template("pull_request.branch", s.settings.PullRequest.Branch, run.Settings.PullRequest.Branch))
}

func (s *site) messageTemplate(run *record.Run) naming.Message {
	return naming.Message(s.template("pull_request.commit_message", s.settings.PullRequest.CommitMessage, run.Settings.PullRequest.CommitMessage))
}

// branchNames are those that the task may have, in the order in which it uses them.
func (s *site) branchNames(run *record.Run) []string {
	const most = 100
	template, names := s.branchTemplate(run), make([]string, most)
	for i := range names {
		names[i] = template.Name(run.Publishing.Task, i+1)
	}
	return names
}

func proposalOf(p *record.Publishing) forge.Proposal {
	return forge.Proposal{Repo: forge.RepoNamed(p.Repository), Source: forge.RepoNamed(p.PushRepository), Branch: p.Branch, Base: p.BaseBranch}
}

// chooseBranch takes the task's first branch that has never had a pull request, and holds no commit but the task's own.
func (c *Controller) chooseBranch(ctx context.Context, s *site, run *record.Run, book *ledger) error {
	p, names := run.Publishing, s.branchNames(run)
	// Another template may have named it.
	if book.Branch != "" && !slices.Contains(names, book.Branch) {
		if _, err := c.hadPull(ctx, s, p, book.Branch); err != nil {
			return err
		}
	}
	for _, name := range names {
		used, err := c.hadPull(ctx, s, p, name)
		if err != nil {
			return err
		} else if used || name == p.BaseBranch {
			continue
		}
		repo := forge.RepoNamed(p.PushRepository)
		head, err := s.github.Fetch(ctx, s.relay, repo, "refs/heads/"+name)
		if err != nil {
			return err
		}
		if head == "" || slices.Contains(book.Commits, head) {
			p.Branch, p.Head = name, head
			return s.checkRoomFor(ctx, repo, name)
		}
	}
	return fmt.Errorf("the task has used %d branches: open a new issue for it", len(names))
}

// hadPull fails for a branch whose pull request is still open.
func (c *Controller) hadPull(ctx context.Context, s *site, p *record.Publishing, branch string) (bool, error) {
	proposal := proposalOf(p)
	proposal.Branch = branch
	pulls, err := s.github.PullsOf(ctx, proposal)
	if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Open }); i >= 0 {
		err = fmt.Errorf("the task has an open pull request, %s: close it to start afresh, or go on with %s",
			pulls[i].URL, c.commandLine([]string{"revise", pulls[i].URL}))
	}
	return len(pulls) > 0, err
}

// checkRoomFor looks for a branch that is named as one of the name's folders.
func (s *site) checkRoomFor(ctx context.Context, repo forge.Repo, name string) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if found, err := s.github.Fetch(ctx, s.relay, repo, "refs/heads/"+folder); err != nil || found != "" {
			return cmp.Or(err, fmt.Errorf("%s has a branch named %s, beside which git allows no %s: rename it, or set pull_request.branch", repo, folder, name))
		}
	}
	return nil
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

func isTaskKey(text string) bool { return naming.IsTask(text) }
