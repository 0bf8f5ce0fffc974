//go:build linux || darwin

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"gh-factory/runtime/process"
)

// launch runs a job under its limits. One that passes a limit ends with an overLimit.
func (s *Sandbox) launch(ctx context.Context, j *job, to io.Writer, timeout time.Duration) (result process.Result, err error) {
	var supervisor atomic.Int64
	usage := func() error {
		if pid := supervisor.Load(); pid != 0 {
			return checkUsage(int(pid), j.Limits, j.Method.OwnRoot)
		}
		return nil
	}
	if s.cgroups != nil {
		if usage, err = s.cgroups.limit(j); err != nil {
			return process.Result{ExitCode: -1}, err
		}
	}
	disk, started := newDiskWatch(j.Limits.Disk, j.written), time.Now()
	limited, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { watch(limited, end, func() error { return cmp.Or(usage(), disk.check(false)) }) })
	result, err = s.runSupervisor(limited, j, to, timeout, func(pid int) { supervisor.Store(int64(pid)) })
	supervisor.Store(0)
	end(nil)
	watching.Wait()
	// A command may pass a limit and end between two looks.
	if over, passed := errors.AsType[overLimit](errors.Join(context.Cause(limited), usage(), disk.check(true))); passed && ctx.Err() == nil {
		return process.Result{ExitCode: exitKilled, OverLimit: true, Duration: time.Since(started)}, over
	}
	return result, err
}

// runSupervisor serves the job's supervisor until it ends.
func (s *Sandbox) runSupervisor(ctx context.Context, j *job, to io.Writer, timeout time.Duration, onStart func(pid int)) (process.Result, error) {
	failed := process.Result{ExitCode: -1}
	argv, attributes := []string{s.executable}, &syscall.SysProcAttr{}
	switch j.Method.Mode {
	case ModeBubblewrap:
		if argv = append([]string{findProgram("bwrap", s.searchPath)}, bubblewrapArgs(*j, s.executable)...); argv[0] == "" {
			return failed, errors.New("bwrap is not on PATH")
		}
		if j.Setup.Overlay != nil || j.Setup.Cgroups != nil {
			var err error
			if argv, err = j.Setup.Before(s.executable, argv); err != nil {
				return failed, err
			}
			unshare(attributes, j.Setup.Overlay != nil, false)
		}
		// --die-with-parent watches the thread that started bwrap.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	case ModeSeatbelt:
		argv = append([]string{seatbeltProgram}, seatbeltArgs(*j, s.executable)...)
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(j); err != nil {
		return failed, fmt.Errorf("describe the command to the sandbox: %w", err)
	}
	control, err := openControl(ctx, j.services)
	if err != nil {
		return failed, fmt.Errorf("open a channel to the sandbox: %w", err)
	}
	output := &headRecorder{to: to}
	result, err := process.Run(ctx, process.Command{
		Path: argv[0], Args: append(argv[1:], superviseFlag), Dir: "/", Stdin: &input, Attributes: attributes, OnStart: onStart,
		Stdout: output, Stderr: output, ExtraFiles: []*os.File{control.supervisorEnd}, Timeout: timeout,
	})
	started := control.finish()
	switch {
	case err != nil:
		return result, err
	case result.TimedOut:
		result.ExitCode = -1
	case !started:
		cause := cmp.Or(strings.TrimSpace(string(output.head)), fmt.Sprintf("exit status %d", result.ExitCode))
		return failed, fmt.Errorf("start the sandbox: %s", cause)
	}
	return result, nil
}

// headRecorder keeps the start of the output, where a sandbox that fails says why.
type headRecorder struct {
	to   io.Writer
	head []byte
}

func (r *headRecorder) Write(p []byte) (int, error) {
	const limit = 1024
	r.head = append(r.head, p[:min(len(p), limit-len(r.head))]...)
	return r.to.Write(p)
}
