package sandbox

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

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
