package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/record"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
)

// Work is the models' work in the workspace: what they are shown, the commands that they run, and what is taken from them.
type Work struct {
	// Written are the files that models created or edited with a file tool.
	Written []string

	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	gates      *Gates
	launcher   *launcher
	installer  *installer
}

// Shell runs a model's command.
func (wk *Work) Shell(ctx context.Context, script string, output io.Writer) (result process.Result, err error) {
	err = wk.asModel(output, func(command sandbox.Command) (err error) {
		command.Script, command.Output, command.Timeout = wk.workspaces.Current.prelude+script, output, commandTimeout(wk.run)
		result, err = wk.workspaces.Current.Sandbox.Run(ctx, command)
		return err
	})
	return result, err
}

// asModel has work run commands that a model controls, while the hidden files are away. A conversation's tool calls come one at a time.
func (wk *Work) asModel(output io.Writer, work func(sandbox.Command) error) (err error) {
	w := wk.workspaces.Current
	command := sandbox.Command{Layer: w.layers.model}
	if w.modelsView == nil {
		return work(command)
	}
	if w.concealed == nil {
		files, err := w.HiddenFiles(wk.workspaces.Hidden())
		if err != nil {
			return fmt.Errorf("look for the hidden files: %w", err)
		}
		w.concealed = &files
	}
	files := *w.concealed
	if err = w.Hide(files, w.modelsView); err == nil {
		command.GitPaths = w.modelsView.GitPaths
		err = work(command)
	}
	overwritten, backErr := w.Unhide(files)
	if overwritten != nil {
		fmt.Fprintf(output, "\nsandbox: repository.hidden_paths hides %s, so what was written there is undone\n", strings.Join(overwritten, ", "))
	}
	// Moving a file counts as a write.
	w.installed.stamp.AcceptKnown(files)
	w.installed.submodules.AcceptKnown(files)
	return errors.Join(err, backErr)
}

// MayInstall says whether a model gets the install tool. Only the configuration can rule it out once dependencies are approved, as a first one brings its own commands.
func (wk *Work) MayInstall() bool {
	configured := wk.run.Settings.Repository.Commands
	return wk.gates.dependenciesApproved() && (configured.Install == nil || len(configured.Install)+len(wk.commands.inForce.Update) > 0)
}

// UpdateDependencies gives the network only to manifests that hold nothing unapproved.
func (wk *Work) UpdateDependencies(ctx context.Context, log io.Writer) error {
	tree, _, err := wk.snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := wk.workspaces.Current.Changes(ctx, wk.workspaces.Current.BaseTree, tree)
	if err != nil {
		return err
	}
	violations, err := wk.gates.dependencyViolations(ctx, tree, changes)
	if err != nil {
		return err
	}
	if len(violations) > 0 {
		return fmt.Errorf("nothing was installed: %s. Undo that and call install again, or submit to have the plan reconsidered", pipeline.Messages(violations))
	}
	inForce, err := wk.installer.commandsFor(ctx, tree)
	if err != nil {
		return err
	}
	commands := inForce.Update
	if len(commands) == 0 {
		commands = inForce.Install
	}
	if len(commands) == 0 {
		return errors.New("nothing was installed: no install command is configured or detected. Declare the dependency in a manifest first, or submit as blocked")
	}
	if err := wk.installer.clear(ctx, tree); err != nil {
		return err
	}
	// What install writes may be hidden too.
	defer func() { wk.workspaces.Current.concealed = nil }()
	return wk.asModel(log, func(command sandbox.Command) error {
		return wk.installer.update(ctx, wk.launcher.runnerWith(command), commands, log)
	})
}
