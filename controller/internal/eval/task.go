package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

var (
	closesIssue = lazy.Regexp(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#|GH-|([\w.-]+/[\w.-]+)#|https://[\w.-]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)
	mergesPull  = lazy.Regexp(`^Merge pull request #(\d{1,9}) from \S+\s*|^.*\(#(\d{1,9})\)\s*(?:\n|$)`)
	mergeLine   = lazy.Regexp(`^Merge (?:pull request #\d+ from |(?:(?:remote-tracking )?branch(?:es)?|tag|commit) ').*\s*(?:(?:# )?Conflicts:(?:\n#?\t.*)*\s*)?`)
	trailer     = lazy.Regexp(`(?im)^(?:[\w-]+-by|Change-Id): .*\n?`)
)

// linkedNumbers are the issues of repo that a message closes, and then the pull request that it merges.
func linkedNumbers(message, repo string) (numbers []int) {
	add := func(digits string) {
		number, _ := strconv.Atoi(digits) // The patterns allow nothing else.
		numbers = append(numbers, number)
	}
	for _, match := range closesIssue().FindAllStringSubmatch(message, -1) {
		if named := match[1] + match[2]; named == "" || strings.EqualFold(named, repo) {
			add(match[3])
		}
	}
	if match := mergesPull().FindStringSubmatch(message); match != nil {
		add(match[1] + match[2])
	}
	return numbers
}

// taskFromMessage leaves out the lines that say only who wrote or merged the change. A merge that says no more has the words of what it merged.
func taskFromMessage(message string, merged ...workspace.Logged) (record.Task, error) {
	wordsOf := func(message string) string {
		return strings.TrimSpace(trailer().ReplaceAllString(strings.ToValidUTF8(message, "\uFFFD"), ""))
	}
	if message = mergeLine().ReplaceAllString(wordsOf(message), ""); message == "" {
		for _, commit := range merged {
			message += wordsOf(commit.Message) + "\n\n"
		}
	}
	title, description, _ := strings.Cut(message, "\n")
	return taskfile.Tidy(record.Task{Title: title, Description: description})
}

// withTask gives an entry its task: its own, the linked issues as they stood before the fix, or else the commit message.
func (v *evaluator) withTask(ctx context.Context, found candidate) (evaluation.Entry, error) {
	merged, err := v.today.Clone.MergedBy(ctx, found.Logged)
	entry := found.entry
	if err != nil {
		return entry, err
	}
	var task record.Task
	if entry.Title != "" {
		task, err = taskfile.Tidy(record.Task{Title: entry.Title, Description: entry.Description})
	} else if task = v.linkedIssues(ctx, found, merged); task.Issue != nil {
		entry.Source, entry.Issue = evaluation.FromIssue, task.Issue.URL
	} else if entry.Issue != "" {
		err = fmt.Errorf("its issue %s cannot be read as it stood before the fix", entry.Issue)
	} else {
		entry.Source = evaluation.FromCommit
		task, err = taskFromMessage(found.Message, merged...)
	}
	if entry.Title, entry.Description = task.Title, task.Description; err != nil {
		return entry, unfit{reason: "it has no task that a run could take, so write one in a file of cases: " + err.Error()}
	}
	return entry, ctx.Err()
}

// linkedIssues has no Issue when there is none to be had. A merge begins with the earliest of its commits, and closes what they do.
func (v *evaluator) linkedIssues(ctx context.Context, found candidate, merged []workspace.Logged) record.Task {
	for _, commit := range merged {
		if found.Message += "\n" + commit.Message; commit.Authored.Before(found.Authored) {
			found.Authored = commit.Authored
		}
	}
	if v.offline || found.entry.Issue == "" && !closesIssue().MatchString(found.Message) && !mergesPull().MatchString(found.Message) {
		return record.Task{}
	}
	if err := v.today.ConnectByRemote(ctx); err != nil {
		if v.offline = true; ctx.Err() == nil {
			v.warn("linked issues cannot be read, so commit messages stand in for them: " + err.Error())
		}
		return record.Task{}
	}
	v.redactor = v.today.Redactor(v.Repository)
	var task record.Task
	issues, before, err := v.closedBy(ctx, found)
	if err == nil {
		task, err = v.taskBefore(ctx, issues, before)
	}
	if err == nil {
		return task
	} else if ctx.Err() == nil {
		v.warn("the linked issue was passed over for " + evaluation.ShortID(found.Hash) + ": " + err.Error())
	}
	return record.Task{}
}

// closedBy takes the fix to begin when it was written, or when its pull request was opened if that is earlier. An entry's own issue stands for all.
func (v *evaluator) closedBy(ctx context.Context, found candidate) (issues []forge.Reference, begun time.Time, _ error) {
	repo, begun := v.today.Repo.Repo, found.Authored
	for _, number := range linkedNumbers(found.Message, repo.String()) {
		closed, opened, err := v.today.GitHub.ClosedBy(ctx, forge.Reference{Repo: repo, Number: number})
		if err != nil {
			return nil, begun, err
		} else if !opened.IsZero() && opened.Before(begun) {
			begun = opened
		}
		for _, number := range closed {
			if ref := (forge.Reference{Repo: repo, Number: number}); !slices.Contains(issues, ref) {
				issues = append(issues, ref)
			}
		}
	}
	if found.entry.Issue == "" {
		return issues, begun, nil
	}
	own, err := forge.ParseReference(v.today.Environ, found.entry.Issue)
	if own.Repo = cmp.Or(own.Repo, repo); err == nil && !own.Repo.Is(repo) {
		err = fmt.Errorf("%s is not an issue of %s", found.entry.Issue, repo)
	}
	return []forge.Reference{own}, begun, err
}

// taskBefore joins the issues, as the fix's tests are for all of them.
func (v *evaluator) taskBefore(ctx context.Context, issues []forge.Reference, before time.Time) (whole record.Task, _ error) {
	missing := 0
	for _, ref := range issues {
		issue, err := v.today.GitHub.IssueBefore(ctx, ref, before)
		if errors.Is(err, forge.ErrNoPastIssue) {
			missing = ref.Number
			continue
		} else if err != nil {
			return whole, err
		}
		if issue.LeftOut > 0 {
			v.warn("comments on issues are left out if they were edited after the fix, or are by people without write access")
		}
		task, err := target.TaskOf(ref, issue)
		if whole.Issue == nil {
			whole = task
		} else if err == nil {
			whole.Description += "\n\nAlso resolve this issue: " + task.Title + "\n\n" + task.Description
			whole, err = taskfile.Tidy(whole)
		}
		if err != nil {
			return whole, err
		}
	}
	if whole.Issue != nil && missing != 0 {
		return whole, fmt.Errorf("the fix also closes #%d, which was not there when it began", missing)
	}
	return whole, nil
}
