// Package process runs child processes so that none outlives its deadline.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// pipeGrace bounds the wait for a grandchild that holds the output pipe open.
const pipeGrace = 2 * time.Second

// Command describes one child.
type Command struct {
	Path string
	Args []string
	Dir  string
	// Env is the child's whole environment. Nothing is inherited, even when it is nil.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	ExtraFiles     []*os.File
	// Tethered ends the child's process group even when this process is killed. It costs a shell.
	Tethered bool
	// Timeout of zero leaves the deadline to the context.
	Timeout time.Duration
	// Attributes are the system's own settings for the child. They may be nil, as may OnStart.
	Attributes *syscall.SysProcAttr
	OnStart    func(pid int)
}

// Result is how a child ended.
type Result struct {
	// ExitCode is -1 when a signal ended the child, or it never started.
	ExitCode int
	TimedOut bool
	// OverLimit is set by a sandbox that ended the child for what it used.
	OverLimit bool
	Duration  time.Duration
}

// OK reports whether the child succeeded in time.
func (r Result) OK() bool { return r.ExitCode == 0 && !r.TimedOut }

// Run runs the child in a session of its own and ends its process group
// afterwards. While ctx is live, the error is nil whenever the child ran,
// whatever its exit code, and when the timeout came before it could start.
func Run(ctx context.Context, c Command) (Result, error) {
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if c.Tethered && runtime.GOOS != "windows" {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return Result{ExitCode: -1}, err
		}
		defer theirs.Close()
		defer ours.Close()
		// The pipe closes with this process, however that ends.
		watch := fmt.Sprintf(`(read -r _ <&%[1]d; kill -KILL 0) >/dev/null 2>&1 & exec "$@" %[1]d<&-`, 3+len(c.ExtraFiles))
		c.Path, c.Args, c.ExtraFiles = "/bin/sh", append([]string{"-c", watch, "sh", c.Path}, c.Args...), append(c.ExtraFiles, theirs)
	}
	cmd := exec.CommandContext(limited, c.Path, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = c.Stdin, c.Stdout, c.Stderr, c.ExtraFiles
	cmd.WaitDelay, cmd.SysProcAttr = pipeGrace, cmp.Or(c.Attributes, &syscall.SysProcAttr{})
	endGroup := isolate(cmd)

	started := time.Now()
	err := cmd.Start()
	if err == nil {
		if c.OnStart != nil {
			c.OnStart(cmd.Process.Pid)
		}
		err = cmd.Wait()
		endGroup()
	}
	if ctx.Err() != nil {
		return Result{ExitCode: -1}, context.Cause(ctx)
	}
	if cmd.Process == nil && errors.Is(err, context.DeadlineExceeded) {
		return Result{ExitCode: -1, TimedOut: true, Duration: time.Since(started)}, nil
	}
	if cmd.ProcessState == nil {
		return Result{ExitCode: -1}, fmt.Errorf("start %s: %w", c.Path, err)
	}
	result := Result{ExitCode: cmd.ProcessState.ExitCode(), TimedOut: limited.Err() != nil, Duration: time.Since(started)}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || result.TimedOut || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return result, err
}
