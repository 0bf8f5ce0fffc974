//go:build !linux && !darwin

package sandbox

import (
	"context"
	"errors"

	"gh-factory/runtime/process"
)

// RunHelperIfAsked returns at once: New refuses this system, so no supervisor is ever started.
func RunHelperIfAsked() {}

func landlockABI() int { return 0 }

func (*Sandbox) launch(context.Context, job, Command) (process.Result, error) {
	return process.Result{ExitCode: -1}, errors.ErrUnsupported
}
