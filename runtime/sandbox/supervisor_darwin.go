package sandbox

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// zombieState is SZOMB in sys/proc.h.
const zombieState = 5

func startChild(j job) (*os.Process, error) {
	// killDescendants is only safe if the profile shields the processes outside it.
	if j.Method.Mode == ModeSeatbelt && !errors.Is(syscall.Kill(os.Getppid(), 0), syscall.EPERM) {
		return nil, errors.New("the profile does not stop signals to other processes")
	}
	return startShell(j)
}

// killDescendants reports whether it found any. macOS cannot adopt orphans, but
// the profile lets the supervisor signal exactly the processes in its sandbox.
func killDescendants(j job) bool {
	if j.Method.Mode != ModeSeatbelt {
		return false
	}
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return false
	}
	self, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	if err != nil {
		return false
	}
	found := false
	for _, p := range processes {
		younger := p.Proc.P_starttime.Nano() > self.Proc.P_starttime.Nano()
		if younger && p.Proc.P_stat != zombieState && syscall.Kill(int(p.Proc.P_pid), syscall.SIGKILL) == nil {
			found = true
		}
	}
	return found
}
