package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// confineAndExec restricts this thread with Landlock, and replaces the process
// with the command. It returns only on failure.
func confineAndExec(j job) error {
	if j.Method.LandlockABI < abiRename {
		return errors.New("the kernel's Landlock is missing, turned off or too old")
	}
	yieldFirst(j, j.Method.OwnRoot || j.isolated())
	if j.isolated() {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bring up the loopback interface: %w", err)
		}
		if err := sendListeners(j.Ports); err != nil {
			return err
		}
	}
	if err := j.Setup.Apply(); err != nil {
		return err
	}
	if j.Method.OwnRoot {
		if err := enterOwnRoot(j); err != nil {
			return fmt.Errorf("leave hidden files out of the file system: %w", err)
		}
	}
	if err := errors.Join(os.Chdir(j.Dir), emptyStdin()); err != nil {
		return err
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := applyLandlock(j); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	if err := filterSockets(j); err != nil {
		return fmt.Errorf("filter sockets with seccomp: %w", err)
	}
	if err := sendStarted(); err != nil {
		return err
	}
	return fmt.Errorf("start %s: %w", j.Argv[0], unix.Exec(j.Argv[0], j.Argv, j.Environ))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func emptyStdin() error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	return unix.Dup3(int(null.Fd()), unix.Stdin, 0)
}

// dropPrivileges gives up all capabilities for good: with them, root could
// read other processes' environments in spite of Landlock.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
