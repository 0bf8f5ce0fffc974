package preflight

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// template prefers what a file at hand sets to what the run began with, as the rule that demands it may be news.
func template(t *target.Resolved, key, atHand, stored string) string {
	if slices.ContainsFunc(t.Settings.Settings, func(setting config.Setting) bool { return setting.Key == key && !setting.IsPackaged() }) {
		return atHand
	}
	return stored
}

func branchTemplate(t *target.Resolved, run *record.Run) naming.Branch {
	return naming.Branch(template(t, "pull_request.branch", t.Settings.PullRequest.Branch, run.Settings.PullRequest.Branch))
}

// MessageTemplate is the one for the run's commits.
func MessageTemplate(t *target.Resolved, run *record.Run) naming.Message {
	return naming.Message(template(t, "pull_request.commit_message", t.Settings.PullRequest.CommitMessage, run.Settings.PullRequest.CommitMessage))
}

// BranchNames are those that the task may have, in the order in which it uses them.
func BranchNames(t *target.Resolved, run *record.Run) []string {
	const most = 100
	template, names := branchTemplate(t, run), make([]string, most)
	for i := range names {
		names[i] = template.Name(run.Publishing.Task, i+1)
	}
	return names
}

// ProposalOf names the run's branch and its base as a pull request does.
func ProposalOf(p *record.Publishing) forge.Proposal {
	return forge.Proposal{Repo: forge.RepoNamed(p.Repository), Source: forge.RepoNamed(p.PushRepository), Branch: p.Branch, Base: p.BaseBranch}
}

// ChooseBranch takes the task's first branch that has never had a pull request, and holds no commit but the task's own.
func ChooseBranch(ctx context.Context, t *target.Resolved, run *record.Run, taskLedger *ledger.Ledger) error {
	p, names := run.Publishing, BranchNames(t, run)
	// Another template may have named it.
	if taskLedger.Branch != "" && !slices.Contains(names, taskLedger.Branch) {
		if _, err := hadPull(ctx, t, p, taskLedger.Branch); err != nil {
			return err
		}
	}
	for _, name := range names {
		used, err := hadPull(ctx, t, p, name)
		if err != nil {
			return err
		} else if used || name == p.BaseBranch {
			continue
		}
		head, err := t.FetchBranch(ctx, p.PushRepository, name)
		if err != nil {
			return err
		}
		if head == "" || slices.Contains(taskLedger.Commits, head) {
			p.Branch, p.Head = name, head
			return checkRoomFor(ctx, t, forge.RepoNamed(p.PushRepository), name)
		}
	}
	return fmt.Errorf("the task has used %d branches: open a new issue for it", len(names))
}

// hadPull fails for a branch whose pull request is still open.
func hadPull(ctx context.Context, t *target.Resolved, p *record.Publishing, branch string) (bool, error) {
	proposal := ProposalOf(p)
	proposal.Branch = branch
	pulls, err := t.GitHub.PullsOf(ctx, proposal)
	if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Open }); i >= 0 {
		err = fmt.Errorf("the task has an open pull request, %s: close it to start afresh, or go on with %s",
			pulls[i].URL, t.Command("revise", pulls[i].URL))
	}
	return len(pulls) > 0, err
}

// checkRoomFor looks for a branch that is named as one of the name's folders.
func checkRoomFor(ctx context.Context, t *target.Resolved, repo forge.Repo, name string) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if found, err := t.GitHub.Fetch(ctx, t.Staging, repo, "refs/heads/"+folder); err != nil || found != "" {
			return cmp.Or(err, fmt.Errorf("%s has a branch named %s, beside which git allows no %s: rename it, or set pull_request.branch", repo, folder, name))
		}
	}
	return nil
}
