package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// mount is a detached file system, and the path at which it belongs.
type mount struct {
	path string
	fd   int
}

// enterOwnRoot gives this mount namespace a root that holds only what the policy
// allows. Landlock alone leaves a hidden file in sight, and a tool that finds
// its settings in a folder above the workspace stops when it cannot read them.
func enterOwnRoot(j job) error {
	// The new root is built on top of the temp folder, so everything is taken first.
	mounts, err := detachedMounts(j.Policy)
	if err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", j.Temp, "tmpfs", 0, "mode=0755"); err != nil {
		return err
	}
	if err := os.Chdir(j.Temp); err != nil {
		return err
	}
	for _, m := range mounts {
		if err := m.attach(); err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
	}
	for _, link := range j.Policy.hiddenLinks() {
		err := errors.Join(os.MkdirAll("."+filepath.Dir(link), 0o755), os.Symlink(j.Policy.Links[link], "."+link))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// This stacks the old root on the new one, from where it is taken off.
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

// detachedMounts returns the parts of the new root, parents first. They close when the command starts.
func detachedMounts(p policy) ([]mount, error) {
	var mounts []mount
	for _, path := range append([]string{"/proc", "/dev", "/dev/shm"}, p.boundaries()...) {
		var fd int
		var err error
		switch a := p.Rules[path]; {
		case path == "/proc" || path == "/dev" || a == writable:
			fd, err = cloneTree(path, 0)
		case a == readable:
			fd, err = cloneTree(path, unix.MOUNT_ATTR_RDONLY)
		case isFolder(path):
			fd, err = emptyFolder()
		case exists(path):
			fd, err = cloneTree(os.DevNull, 0)
		default:
			continue
		}
		if p.Rules[path] == readable && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("mount %s: %w", path, err)
		}
		mounts = append(mounts, mount{path, fd})
	}
	return mounts, nil
}

func cloneTree(path string, attributes uint64) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return -1, err
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
}

func emptyFolder() (int, error) {
	tmpfs, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(tmpfs)
	if err := unix.FsconfigCreate(tmpfs); err != nil {
		return -1, err
	}
	return unix.Fsmount(tmpfs, unix.FSMOUNT_CLOEXEC, 0)
}

// attach places the mount beneath the current folder.
func (m mount) attach() error {
	var source unix.Stat_t
	if err := unix.Fstat(m.fd, &source); err != nil {
		return err
	}
	target := "." + m.path
	var err error
	switch {
	case exists(target):
	case source.Mode&unix.S_IFMT == unix.S_IFDIR:
		err = os.MkdirAll(target, 0o755)
	default:
		err = writePrivate(target, nil)
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(m.fd, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
