//go:build linux || darwin

package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// These look like flags so that a program that forgot RunHelperIfAsked rejects them.
const (
	superviseFlag = "--sandbox-supervise"
	confineFlag   = "--sandbox-confine"
)

const sweepTimeout = 10 * time.Second

// RunHelperIfAsked must be the first call in main and in TestMain. It never
// returns in a process that a Sandbox started to supervise a command.
func RunHelperIfAsked() {
	if len(os.Args) < 2 || !slices.Contains([]string{superviseFlag, confineFlag, goCacheFlag}, os.Args[1]) {
		return
	}
	status, err := runHelper(os.Args[1], os.Args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	// Not os.Exit, whose hooks for coverage and races would write to the command's output.
	syscall.Exit(status)
}

func runHelper(flag string, args []string) (status int, _ error) {
	// Restrictions apply to a thread, and pass to the programs that it starts.
	runtime.LockOSThread()
	if flag == goCacheFlag && len(args) == 1 {
		if err := runGoCache(args[0]); err != nil {
			return 1, err
		}
		return 0, nil
	}
	syscall.CloseOnExec(controlFD)
	var j job
	if err := gob.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return exitCannotRun, err
	}
	if flag == confineFlag {
		return exitCannotRun, confineAndExec(j)
	}
	return supervise(j)
}

// supervise runs the command until it ends, the controller asks it to stop or
// the controller dies. It then ends every descendant.
func supervise(j job) (status int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(ctx)
	defer stop()
	go func() {
		awaitControllerEnd()
		cancel()
	}()
	child, err := startChild(j)
	if err != nil {
		return exitCannotRun, err
	}
	context.AfterFunc(ctx, func() { _ = child.Kill() })
	status, err = reapUntil(child.Pid)
	_ = syscall.Kill(-child.Pid, syscall.SIGKILL) // The group is usually empty.
	for deadline := time.Now().Add(sweepTimeout); killDescendants(j) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return status, err
}

// startShell starts a command whose confinement is already in place.
func startShell(j job) (*os.Process, error) {
	if err := os.Chdir(j.Dir); err != nil {
		return nil, err
	}
	if err := sendStarted(); err != nil {
		return nil, err
	}
	// A group of its own keeps "kill 0" from reaching the supervisor.
	shell := &exec.Cmd{
		Path: j.Argv[0], Args: j.Argv, Env: j.Environ, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	err := shell.Start()
	return shell.Process, err
}

// reapUntil collects orphans until the child ends, and returns its status as a shell would.
func reapUntil(child int) (int, error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return exitCannotRun, fmt.Errorf("wait for the command: %w", err)
		case pid == child && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == child:
			return status.ExitStatus(), nil
		}
	}
}
