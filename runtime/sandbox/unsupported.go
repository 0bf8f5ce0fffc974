//go:build !linux && !darwin

package sandbox

import (
	"context"
	"errors"
	"io"
	"time"

	"gh-factory/runtime/process"
)

// RunHelperIfAsked returns at once: New refuses this system, so no supervisor is ever started.
func RunHelperIfAsked() {}

func (*Sandbox) launch(context.Context, *job, io.Writer, time.Duration) (process.Result, error) {
	return process.Result{ExitCode: -1}, errors.ErrUnsupported
}
