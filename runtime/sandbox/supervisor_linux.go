package sandbox

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func startChild(j job) (*os.Process, error) {
	// Orphans become this process's children, whichever session they moved to.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopt the command's orphans: %w", err)
	}
	switch j.Method.Mode {
	case ModeLandlock:
		return startConfiner(j)
	case ModeBubblewrap:
		if err := completeBubblewrap(j); err != nil {
			return nil, err
		}
	}
	return startShell(j)
}

// completeBubblewrap does from the inside what bwrap has no option for.
func completeBubblewrap(j job) error {
	yieldFirst(j, j.Method.Overlay)
	// The command shares this sandbox, and must not get at the control socket.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("shield the supervisor: %w", err)
	}
	if j.isolated() {
		return sendListeners(j.Ports)
	}
	return blockAbstractSockets(j.Method.LandlockABI)
}

// startConfiner starts this program once more to run confineAndExec, so that
// the supervisor stays outside the Landlock domain and beyond the command's reach.
func startConfiner(j job) (*os.Process, error) {
	input, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	// A copy, because closing the file must leave the supervisor its own descriptor.
	controlCopy, err := unix.FcntlInt(controlFD, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	controlFile := os.NewFile(uintptr(controlCopy), "control")
	defer controlFile.Close()
	attributes := &syscall.SysProcAttr{Setpgid: true}
	unshare(attributes, j.Method.OwnRoot, j.isolated())
	confiner := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{os.Args[0], confineFlag}, Stdin: input, Stdout: os.Stdout, Stderr: os.Stderr,
		ExtraFiles: []*os.File{controlFile}, SysProcAttr: attributes,
	}
	go func() {
		defer feed.Close()
		_ = gob.NewEncoder(feed).Encode(j) // The confiner reports a job that it cannot read.
	}()
	err = confiner.Start()
	return confiner.Process, err
}

// killDescendants kills this process's children, whose own children it then
// inherits. It reports whether there were any.
func killDescendants(job) bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if err != nil {
			return false
		}
		if pid == 0 {
			break
		}
	}
	for _, child := range tasksByParent()[os.Getpid()] {
		_ = syscall.Kill(child.pid, syscall.SIGKILL)
	}
	return true
}
