package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
)

// Shell runs a model's command.
func (c *Checker) Shell(ctx context.Context, script string, output io.Writer) (result process.Result, err error) {
	err = c.asModel(output, func(command sandbox.Command) (err error) {
		command.Script, command.Output, command.Timeout = c.prelude+script, output, c.commandTimeout()
		result, err = c.Workspace.Sandbox.Run(ctx, command)
		return err
	})
	return result, err
}

// Hidden are the paths that no model may read: the run's own, and any that were added since it began.
func (c *Checker) Hidden() workspace.Hidden {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.run.Settings.Repository.HiddenPaths, c.target.Settings.Repository.HiddenPaths))))
}

// Hides reports whether a file of the workspace is hidden, or is a link that leads to one.
func (c *Checker) Hides(file string) bool {
	hidden := c.Hidden()
	if hidden == nil {
		return false
	}
	top, _ := filepath.EvalSymlinks(c.Workspace.Dir)
	resolved, _ := filepath.EvalSymlinks(filepath.Join(top, file)) // One that leads nowhere cannot be read.
	return hidden.Matches(file) || hidden.Matches(strings.TrimPrefix(resolved, top+"/"))
}

// HiddenChanges lists the hidden files that differ between two trees. No model can edit one, but a person's commit can.
func (c *Checker) HiddenChanges(ctx context.Context, from, to string) ([]string, error) {
	hidden := c.Hidden()
	if hidden == nil {
		return nil, nil
	}
	changes, err := c.Workspace.Changes(ctx, from, to)
	return slices.DeleteFunc(workspace.PathsOf(changes), func(file string) bool { return !hidden.Matches(file) }), err
}

// asModel has work run commands that a model controls, while the hidden files are away. A conversation's tool calls come one at a time.
func (c *Checker) asModel(output io.Writer, work func(sandbox.Command) error) (err error) {
	w := c.Workspace
	command := sandbox.Command{Layer: w.layers.model}
	if c.modelsView == nil {
		return work(command)
	}
	if w.concealed == nil {
		files, err := w.HiddenFiles(c.Hidden())
		if err != nil {
			return fmt.Errorf("look for the hidden files: %w", err)
		}
		w.concealed = &files
	}
	files := *w.concealed
	if err = w.Hide(files, c.modelsView); err == nil {
		command.GitPaths = c.modelsView.GitPaths
		err = work(command)
	}
	overwritten, backErr := w.Unhide(files)
	if overwritten != nil {
		fmt.Fprintf(output, "\nsandbox: repository.hidden_paths hides %s, so what was written there is undone\n", strings.Join(overwritten, ", "))
	}
	// Moving a file counts as a write.
	c.installed.stamp.AcceptKnown(files)
	c.installed.submodules.AcceptKnown(files)
	return errors.Join(err, backErr)
}
