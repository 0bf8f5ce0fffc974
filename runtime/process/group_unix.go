//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// isolate gives the child its own session, and so no terminal to prompt on.
// Cancelling asks the group to stop, so that a supervisor can reap its
// descendants; the returned function kills what is left.
func isolate(cmd *exec.Cmd) (endGroup func()) {
	cmd.SysProcAttr.Setsid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
