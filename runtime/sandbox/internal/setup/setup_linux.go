package setup

import (
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Go sets a package up as soon as its imports are ready. This one has few, so the process skips most of the program's start.
func init() {
	if len(os.Args) > 3 && os.Args[1] == flag {
		fmt.Fprintln(os.Stderr, setUpAndExec(os.Args[2], os.Args[3:]))
		syscall.Exit(126) // As a shell does for a command that cannot run.
	}
}

// Apply acts on this thread, which then becomes bwrap or the command.
func (s Steps) Apply() error {
	for _, members := range s.Cgroups {
		if err := os.WriteFile(members, []byte("0"), 0); err != nil {
			return fmt.Errorf("enter the command's cgroup: %w", err)
		}
	}
	if s.Overlay == nil {
		return nil
	}
	if err := s.Overlay.mount(); err != nil {
		return fmt.Errorf("mount a layer over the cache: %w", err)
	}
	return nil
}

func (o Overlay) mount() error {
	// Descriptors stand for the paths, in which a comma or a colon would be syntax.
	var names []string
	for _, dir := range append([]string{o.Upper, o.Work}, o.Lower...) {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		names = append(names, fmt.Sprint("/proc/self/fd/", fd))
	}
	// Without volatile, each command's end would wait for the whole disk to be written.
	options := fmt.Sprintf("userxattr,volatile,upperdir=%s,workdir=%s,lowerdir=%s", names[0], names[1], strings.Join(names[2:], ":"))
	return unix.Mount("overlay", o.Target, "overlay", 0, options)
}

// setUpAndExec stands before bwrap, whose own overlays are newer than most systems' copy of it.
func setUpAndExec(encoded string, argv []string) error {
	var s Steps
	if err := gob.NewDecoder(hex.NewDecoder(strings.NewReader(encoded))).Decode(&s); err != nil {
		return err
	}
	if err := s.Apply(); err != nil {
		return err
	}
	// bwrap refuses to start with capabilities that it did not expect.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return errors.Join(errors.New("start bwrap"), unix.Exec(argv[0], argv, nil))
}
