package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// apply acts on this thread, which then becomes bwrap or the command.
func (s setup) apply() error {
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

func (o overlay) mount() error {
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
func setUpAndExec(s setup, argv []string) error {
	if err := s.apply(); err != nil {
		return err
	}
	// bwrap refuses to start with capabilities that it did not expect.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return errors.Join(errors.New("start bwrap"), unix.Exec(argv[0], argv, nil))
}

// unshare has a child start in namespaces of its own, as the same user, with the right to set them up.
func unshare(attributes *syscall.SysProcAttr, mounts, network bool) {
	if network {
		attributes.Cloneflags |= unix.CLONE_NEWNET
		attributes.AmbientCaps = append(attributes.AmbientCaps, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE)
	}
	if mounts {
		attributes.Cloneflags |= unix.CLONE_NEWNS
		// An overlay does its own bookkeeping with the rights of the one who mounted it.
		attributes.AmbientCaps = append(attributes.AmbientCaps, unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN)
	}
	if mounts || network {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
	}
}
