// Package checks runs a repository's commands and gates on a change, in a sandboxed workspace.
package checks

import (
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
)

// Parts are one run's. Each lasts as long as the run is driven, whether or not a workspace is open.
type Parts struct {
	Workspaces *Workspaces
	Commands   *Commands
	Gates      *Gates
	Baseline   *Baseline
	Judge      *Judge
	Work       *Work
	Tester     *Tester
}

// New builds each part from those that it uses, and opens nothing. The workspace will be in dir.
func New(t *target.Resolved, log *runlog.Log, dir string) Parts {
	run := log.Run
	workspaces := &Workspaces{target: t, log: log, run: run, dir: dir}
	commands := &Commands{target: t, log: log, run: run, workspaces: workspaces}
	gates := &Gates{target: t, log: log, run: run, workspaces: workspaces}
	launcher := &launcher{target: t, log: log, run: run, workspaces: workspaces}
	installer := &installer{target: t, log: log, run: run, workspaces: workspaces, commands: commands, gates: gates, launcher: launcher}
	forBase := &checker{log: log, run: run, workspaces: workspaces, commands: commands, launcher: launcher, installer: installer, onBase: true}
	forChanges := &checker{log: log, run: run, workspaces: workspaces, commands: commands, launcher: launcher, installer: installer}
	baseline := &Baseline{target: t, log: log, run: run, workspaces: workspaces, commands: commands, installer: installer, checker: forBase}
	judge := &Judge{
		log: log, run: run, workspaces: workspaces, commands: commands, gates: gates, installer: installer, checker: forChanges, baseline: baseline,
		judged: map[string]*judgement{},
	}
	work := &Work{log: log, run: run, workspaces: workspaces, commands: commands, gates: gates, launcher: launcher, installer: installer}
	tester := &Tester{log: log, run: run, workspaces: workspaces, commands: commands, checker: forChanges, work: work, files: map[string][]byte{}}
	return Parts{workspaces, commands, gates, baseline, judge, work, tester}
}
