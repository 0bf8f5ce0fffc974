package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// launcher runs commands in the sandbox, and logs them.
type launcher struct {
	target     *target.Resolved
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
}

// runPhase stops at a failed install or setup command, on which the next depends. All others run.
func (l *launcher) runPhase(ctx context.Context, runner gate.Runner, phase record.Phase, commands []string, logDir string) ([]record.Check, error) {
	var results []record.Check
	for i, command := range commands {
		check, err := l.runLogged(ctx, runner, phase, command, logName(logDir, phase, i))
		if err != nil {
			return nil, err
		}
		results = append(results, check)
		if !check.Passed && isGroundwork(phase) {
			break
		}
	}
	return results, nil
}

func logName(dir string, phase record.Phase, index int) string {
	return fmt.Sprintf("%s/%s-%d.log", dir, phase, index+1)
}

func isGroundwork(phase record.Phase) bool {
	return phase == record.PhaseInstall || phase == record.PhaseSetup
}

func commandTimeout(run *record.Run) time.Duration {
	return time.Duration(run.Settings.Timeouts.Command)
}

func (l *launcher) runnerWith(command sandbox.Command) gate.Runner {
	timeouts := l.run.Settings.Timeouts
	command.Notice = func(sentence string) { l.log.Warn(sentence) }
	return gate.Runner{
		Command: command,
		Sandbox: l.workspaces.Current.Sandbox, Redactor: l.log.Redactor, Prelude: l.workspaces.Current.prelude,
		InstallTimeout: time.Duration(timeouts.Install), CommandTimeout: time.Duration(timeouts.Command),
	}
}

func (l *launcher) runLogged(ctx context.Context, runner gate.Runner, phase record.Phase, command, name string) (record.Check, error) {
	log, err := l.log.Lease.CreateLog(name)
	if err != nil {
		return record.Check{}, err
	}
	check, err := l.runCommand(ctx, runner, phase, command, log)
	check.Log = name
	return check, errors.Join(err, log.Close())
}

func (l *launcher) runCommand(ctx context.Context, runner gate.Runner, phase record.Phase, command string, log io.Writer) (record.Check, error) {
	l.log.Emit(record.Event{Kind: record.EventCommand, Text: command})
	check, err := runner.Run(ctx, phase, command, log)
	// Results are matched with recorded ones by command.
	check.Command = l.log.Redactor.String(command)
	l.target.Log.Debug("command ended", "command", check.Command, "exit", check.ExitCode, "seconds", check.Seconds)
	return check, err
}
