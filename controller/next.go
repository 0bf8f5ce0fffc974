package controller

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/record"
)

// commandFor returns the one command that continues a held run.
func (r *recorder) commandFor(held *hold) string {
	switch {
	case held.next != "":
		return held.next
	case held.Cause == record.CauseBudget || held.Cause == record.CauseCI || len(held.raise) > 0:
		return r.resumeCommand(held.raise...)
	case len(held.Subjects) > 0:
		return r.resumeCommand("--approve")
	case takesAnswer(r.run, held.Hold):
		return r.resumeCommand("--answer", "YOUR ANSWER")
	case r.run.Reviewed():
		return r.applyCommand()
	case r.run.Tree != "" && r.run.PullRequest == nil:
		return r.applyCommand("--unreviewed")
	}
	return r.startAgainCommand()
}

func (r *recorder) resumeCommand(flags ...string) string {
	return r.controller.commandLine(append([]string{"resume", r.run.ID}, flags...))
}

// applyCommand is empty when the run holds no change, or one that is its project's to deliver.
func (r *recorder) applyCommand(flags ...string) string {
	if r.run.Tree == "" || r.run.Parent != "" {
		return ""
	}
	return r.controller.commandLine(append([]string{"apply", r.run.ID}, flags...))
}

func (r *recorder) startAgainCommand() string {
	run := r.run
	if run.Parent != "" {
		return ""
	}
	repo := []string{"--repo", cmp.Or(run.MirrorOf, run.Repository)}
	if run.PullRequest != nil {
		return r.controller.commandLine(append([]string{"revise", run.PullRequest.URL}, repo...))
	}
	words := []string{"run", "--file", filepath.Join(run.Dir, record.TaskFile)}
	if run.Task.Issue != nil {
		words = []string{"run", run.Task.Issue.URL}
	}
	if run.Project != nil {
		words[0] = "project"
	} else if run.Planning != nil {
		words[0] = "plan"
	}
	words = append(append(words, repo...), "--runtime", string(run.Runtime))
	if run.Publishing != nil {
		words = append(words, "--pr")
	}
	if run.Base != "HEAD" {
		words = append(words, "--base", run.Base)
	}
	if run.ModelProfile != "default" {
		words = append(words, "--model-profile", run.ModelProfile)
	}
	if run.Script != "" {
		words = append(words, "--script", run.Script)
	}
	return r.controller.commandLine(words)
}

// commandLine can be pasted into a shell in any folder.
func (c *Controller) commandLine(words []string) string {
	if c.options.ConfigFile != "" {
		words = append(words, "--config", c.options.ConfigFile)
	}
	if c.options.DataDir != "" && c.options.Job == nil { // A job's is gone with its runner.
		words = append(words, "--data-dir", c.options.DataDir)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return "gh factory " + strings.Join(words, " ")
}

func shellWord(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return strconv.Quote(word) // It holds a NUL, which no shell can pass on.
	}
	return quoted
}
