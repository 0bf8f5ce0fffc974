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
	"time"

	"gh-factory/runtime/process"
)

// launch runs the supervisor for a job, and serves it until it ends.
func (s *Sandbox) launch(ctx context.Context, j job, to io.Writer, timeout time.Duration) (process.Result, error) {
	failed := process.Result{ExitCode: -1}
	program, args := s.executable, []string(nil)
	switch j.Method.Mode {
	case ModeBubblewrap:
		if program = findProgram("bwrap", s.searchPath); program == "" {
			return failed, errors.New("bwrap is not on PATH")
		}
		args = bubblewrapArgs(j, s.executable)
		// --die-with-parent watches the thread that started bwrap.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	case ModeSeatbelt:
		program, args = seatbeltProgram, seatbeltArgs(j, s.executable)
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(j); err != nil {
		return failed, fmt.Errorf("describe the command to the sandbox: %w", err)
	}
	control, err := openControl(ctx, s.services)
	if err != nil {
		return failed, fmt.Errorf("open a channel to the sandbox: %w", err)
	}
	output := &headRecorder{to: to}
	result, err := process.Run(ctx, process.Command{
		Path: program, Args: append(args, superviseFlag), Dir: "/", Stdin: &input,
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
