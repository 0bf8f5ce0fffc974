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

func (c *Controller) startAgainCommand(run *record.Run) string {
	if run.Parent != "" {
		return ""
	}
	repo := []string{"--repo", cmp.Or(run.MirrorOf, run.Repository)}
	if run.PullRequest != nil {
		return c.commandLine(append([]string{"revise", run.PullRequest.URL}, repo...))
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
	return c.commandLine(words)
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
