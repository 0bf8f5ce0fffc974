package stop

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

// Command is the words, after "gh factory", that take a step on the run. There are none for the zero step.
func Command(run *record.Run, step record.Step) []string {
	id := cmp.Or(step.Run, run.ID)
	if step.Action == record.ActionStartAgain {
		return append(startAgain(run), capFlags(run.Caps)...)
	}
	return append(map[record.Action][]string{
		record.ActionResume: {"resume", id}, record.ActionApprove: {"resume", id, "--approve"}, record.ActionAnswer: {"resume", id, "--answer", "YOUR ANSWER"},
		record.ActionApply: {"apply", id}, record.ActionApplyUnreviewed: {"apply", id, "--unreviewed"}, record.ActionPublish: {"publish", id},
	}[step.Action], capFlags(step.Raise)...)
}

// startAgain asks for what the run was asked for, with all its flags.
func startAgain(run *record.Run) []string {
	words := []string{"run", "--file", filepath.Join(run.Dir, record.TaskFile)}
	switch {
	case run.PullRequest != nil:
		words = []string{"revise", run.PullRequest.URL}
	case run.Task.Issue != nil:
		words = []string{"run", run.Task.Issue.URL}
	}
	flag := func(needed bool, flag ...string) {
		if needed {
			words = append(words, flag...)
		}
	}
	flag(true, "--repo", cmp.Or(run.MirrorOf, run.Repository))
	flag(run.PullRequest == nil || run.Guest() != nil, "--runtime", string(run.Runtime))
	flag(run.Guest() != nil && run.ModelProfile != "default", "--model-profile", run.ModelProfile)
	for _, feedback := range cmp.Or(run.Publishing, &record.Publishing{}).Feedback {
		flag(feedback.IsNote(), "--note", feedback.Text)
	}
	if run.PullRequest == nil {
		flag(run.Publishing != nil, "--pr")
		flag(run.Publishing == nil, "--pr=false") // The configuration may say otherwise by then.
		flag(run.Base != "HEAD", "--base", run.Base)
		flag(run.ModelProfile != "default", "--model-profile", run.ModelProfile)
		flag(run.RouteFlag != "", "--route", run.RouteFlag)
		if p := run.Project; p != nil {
			words[0] = "project"
			flag(true, "--concurrency", strconv.Itoa(p.Concurrency))
			flag(p.Confirm, "--confirm")
		} else if run.Planning != nil {
			words[0] = "plan"
		}
	}
	flag(run.Script != "", "--script", run.Script)
	return words
}

func capFlags(caps config.Budget) (words []string) {
	values := []float64{caps.MaxUSD, float64(caps.MaxTokens), caps.MaxMinutes, float64(caps.MaxAttempts)}
	for i, unit := range []string{"usd", "tokens", "minutes", "attempts"} {
		if values[i] > 0 {
			words = append(words, "--max-"+unit, Decimal(values[i]))
		}
	}
	return words
}

// Decimal writes a number as a flag takes it.
func Decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// flagWithValue needs no quotes, though it has an equals sign.
var flagWithValue = regexp.MustCompile(`^--[a-z-]+=\w+$`)

// Line is a command that can be pasted into a shell.
func Line(words ...string) string {
	line := "gh factory"
	for _, word := range words {
		if !flagWithValue.MatchString(word) {
			word = Quote(word)
		}
		line += " " + word
	}
	return line
}

// Quote makes text one word for bash.
func Quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return strconv.Quote(word) // It holds a NUL, which no shell can pass on.
	}
	return quoted
}

// Instead ends a refusal with what the run does take.
func Instead(run *record.Run) string {
	if run.Next == "" {
		return ": it is " + string(run.State)
	}
	return "; it goes on with: " + run.Next
}
