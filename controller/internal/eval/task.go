package eval

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

var (
	closesIssue = lazy.Regexp(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#|GH-|([\w.-]+/[\w.-]+)#|https://[\w.-]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)
	mergesPull  = lazy.Regexp(`^Merge pull request #(\d{1,9}) from \S+\s*|^.*\(#(\d{1,9})\)\s*(?:\n|$)`)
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

// taskFromMessage leaves out the lines that say only who wrote or merged the change.
func taskFromMessage(message string) (record.Task, error) {
	message = strings.TrimSpace(trailer().ReplaceAllString(strings.ToValidUTF8(message, "\uFFFD"), ""))
	if match := mergesPull().FindStringSubmatch(message); match != nil && match[1] != "" {
		message = message[len(match[0]):]
	}
	title, description, _ := strings.Cut(message, "\n")
	return taskfile.Tidy(record.Task{Title: title, Description: description})
}

// withTask gives an entry its task: its own, the linked issue as it stood before the fix, or else the commit message.
func (v *evaluator) withTask(ctx context.Context, found candidate) (evaluation.Entry, error) {
	entry := found.entry
	var task record.Task
	var err error
	if entry.Title != "" {
		task, err = taskfile.Tidy(record.Task{Title: entry.Title, Description: entry.Description})
	} else if task = v.linkedIssue(ctx, found); task.Issue != nil {
		entry.Source, entry.Issue = evaluation.FromIssue, task.Issue.URL
	} else {
		entry.Source, entry.Issue = evaluation.FromCommit, ""
		task, err = taskFromMessage(found.Message)
	}
	if entry.Title, entry.Description = task.Title, task.Description; err != nil {
		return entry, unfit{reason: "it has no task that a run could take, so write one in a file of cases: " + err.Error()}
	}
	return entry, ctx.Err()
}

// linkedIssue has no Issue when there is none to be had.
func (v *evaluator) linkedIssue(ctx context.Context, found candidate) record.Task {
	if v.offline || !closesIssue().MatchString(found.Message) && !mergesPull().MatchString(found.Message) {
		return record.Task{}
	}
	if err := v.today.ConnectByRemote(ctx); err != nil {
		if v.offline = true; ctx.Err() == nil {
			v.warn("linked issues cannot be read, so commit messages stand in for them: " + err.Error())
		}
		return record.Task{}
	}
	v.redactor = v.today.Redactor(v.Repository)
	task, err := v.issueBefore(ctx, found)
	if err != nil && ctx.Err() == nil {
		v.warn("the linked issue was passed over for " + evaluation.ShortID(found.Hash) + ": " + err.Error())
	}
	return task
}

// issueBefore takes the fix to begin when it was written, or when its pull request was opened if that is earlier.
func (v *evaluator) issueBefore(ctx context.Context, found candidate) (record.Task, error) {
	github, repo, before := v.today.GitHub, v.today.Repo.Repo, found.Authored
	var issues []int
	for _, number := range linkedNumbers(found.Message, repo.String()) {
		closed, opened, err := github.ClosedBy(ctx, forge.Reference{Repo: repo, Number: number})
		if issues = append(issues, closed...); err != nil {
			return record.Task{}, err
		} else if !opened.IsZero() && opened.Before(before) {
			before = opened
		}
	}
	for _, number := range issues {
		ref := forge.Reference{Repo: repo, Number: number}
		issue, err := github.IssueBefore(ctx, ref, before)
		if errors.Is(err, forge.ErrNoPastIssue) {
			continue
		} else if err != nil {
			return record.Task{}, err
		}
		if issue.LeftOut > 0 {
			v.warn("comments on issues are left out if they were edited after the fix, or are by people without write access")
		}
		task, err := target.TaskOf(ref, issue)
		if err != nil {
			task = record.Task{}
		}
		return task, err
	}
	return record.Task{}, nil
}
