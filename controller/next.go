package controller

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/record"
)

// commandFor returns the one command that continues a held run.
func (c *Controller) commandFor(run *record.Run, held *hold) string {
	switch {
	case held.next != "":
		return held.next
	case held.Cause == record.CauseBudget || held.Cause == record.CauseCI || len(held.raise) > 0:
		return c.resumeCommand(run, held.raise...)
	case len(held.Subjects) > 0:
		return c.resumeCommand(run, "--approve")
	case takesAnswer(run, held.Hold):
		return c.resumeCommand(run, "--answer", "YOUR ANSWER")
	case run.Reviewed():
		return c.applyCommand(run)
	case run.Tree != "" && run.PullRequest == nil:
		return c.applyCommand(run, "--unreviewed")
	}
	return c.startAgainCommand(run)
}

func (c *Controller) resumeCommand(run *record.Run, flags ...string) string {
	return c.commandLine(append([]string{"resume", run.ID}, flags...))
}

// applyCommand is empty when the run holds no change, or one that is its project's to deliver.
func (c *Controller) applyCommand(run *record.Run, flags ...string) string {
	if run.Tree == "" || run.Parent != "" {
		return ""
	}
	return c.commandLine(append([]string{"apply", run.ID}, flags...))
}

// startAgainCommand asks for what the run was asked for, with all its flags.
func (c *Controller) startAgainCommand(run *record.Run) string {
	if run.Parent != "" {
		return ""
	}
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
	if run.PullRequest == nil {
		flag(true, "--runtime", string(run.Runtime))
		flag(run.Publishing != nil, "--pr")
		flag(run.Publishing == nil, "--pr=false") // The configuration may say otherwise by then.
		flag(run.Base != "HEAD", "--base", run.Base)
		flag(run.ModelProfile != "default", "--model-profile", run.ModelProfile)
		if p := run.Project; p != nil {
			words[0] = "project"
			flag(true, "--concurrency", strconv.Itoa(p.Concurrency))
			flag(p.Confirm, "--confirm")
		} else if run.Planning != nil {
			words[0] = "plan"
		}
	}
	flag(run.Script != "", "--script", run.Script)
	flag(run.Caps.MaxUSD > 0, "--max-usd", decimal(run.Caps.MaxUSD))
	flag(run.Caps.MaxTokens > 0, "--max-tokens", strconv.FormatInt(run.Caps.MaxTokens, 10))
	flag(run.Caps.MaxMinutes > 0, "--max-minutes", decimal(run.Caps.MaxMinutes))
	flag(run.Caps.MaxAttempts > 0, "--max-attempts", strconv.Itoa(run.Caps.MaxAttempts))
	return c.commandLine(words)
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// flagWithValue needs no quotes, though it has an equals sign.
var flagWithValue = regexp.MustCompile(`^--[a-z-]+=\w+$`)

// commandLine can be pasted into a shell in any folder.
func (c *Controller) commandLine(words []string) string {
	if c.options.ConfigFile != "" {
		words = append(words, "--config", c.options.ConfigFile)
	}
	if c.options.DataDir != "" && c.options.Job == nil { // A job's is gone with its runner.
		words = append(words, "--data-dir", c.options.DataDir)
	}
	for i, word := range words {
		if !flagWithValue.MatchString(word) {
			words[i] = shellWord(word)
		}
	}
	return "gh factory " + strings.Join(words, " ")
}

// withoutLocalFlags cuts text where a commandLine in it starts to name this machine's paths.
func withoutLocalFlags(text string) string {
	text, _, _ = strings.Cut(text, " --config ")
	text, _, _ = strings.Cut(text, " --data-dir ")
	return text
}

// resumes reports whether resume is what continues the run.
func resumes(run *record.Run) bool { return strings.HasPrefix(run.Next, "gh factory resume ") }

func shellWord(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return strconv.Quote(word) // It holds a NUL, which no shell can pass on.
	}
	return quoted
}
