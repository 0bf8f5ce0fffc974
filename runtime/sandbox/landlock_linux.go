package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readRights   = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	deviceRights = landlock.AccessFSReadFile | landlock.AccessFSWriteFile | landlock.AccessFSTruncate | landlock.AccessFSIoctlDev
	// fileRights are those that the kernel accepts for anything but a folder.
	fileRights = deviceRights | landlock.AccessFSExecute | landlock.AccessFSResolveUnix
	// sharedMemoryRights serve POSIX semaphores, and do not list other programs' objects.
	sharedMemoryRights = deviceRights | landlock.AccessFSMakeReg | landlock.AccessFSRemoveFile
)

// landlockABI returns 0 when the kernel has no Landlock.
func landlockABI() int {
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

// ruleset is a Landlock ruleset under construction.
type ruleset struct {
	fd int
	// handled holds the file rights that are denied unless a rule grants them.
	handled uint64
}

func handledRights(abi int) uint64 {
	rights := uint64(landlock.AccessFSRefer<<1 - 1)
	for since, right := range map[int]uint64{
		abiTruncate: landlock.AccessFSTruncate, abiDeviceIoctl: landlock.AccessFSIoctlDev, abiUnixSockets: landlock.AccessFSResolveUnix,
	} {
		if abi >= since {
			rights |= right
		}
	}
	return rights
}

// applyLandlock restricts the calling thread.
func applyLandlock(j job) error {
	abi := j.Method.LandlockABI
	attributes := landlock.RulesetAttr{HandledAccessFS: handledRights(abi)}
	if abi >= abiScopes {
		attributes.Scoped = landlock.ScopeAbstractUnixSocket | landlock.ScopeSignal
	}
	filterPorts := !j.Network && !j.isolated() && abi >= abiTCP
	if filterPorts {
		attributes.HandledAccessNet = landlock.AccessNetConnectTCP
	}
	fd, err := landlock.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	r := ruleset{fd, attributes.HandledAccessFS}
	if err := r.allowPolicy(j.Policy); err != nil {
		return err
	}
	// In a root of its own, the folders above the workspace have nothing to hide, and some tools list them.
	if j.Method.OwnRoot {
		if err := r.allow("/", landlock.AccessFSReadDir); err != nil {
			return err
		}
	}
	if filterPorts {
		if err := r.allowPorts(j.Ports); err != nil {
			return err
		}
	}
	return landlock.LandlockRestrictSelf(fd, 0)
}

// blockAbstractSockets closes off the host's abstract Unix sockets, which come
// with its network, where the kernel can.
func blockAbstractSockets(abi int) error {
	if abi < abiScopes {
		return nil
	}
	fd, err := landlock.LandlockCreateRuleset(&landlock.RulesetAttr{Scoped: landlock.ScopeAbstractUnixSocket}, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return landlock.LandlockRestrictSelf(fd, 0)
}

func (r ruleset) allowPolicy(p policy) error {
	boundaries := p.boundaries()
	holes := slices.DeleteFunc(slices.Clone(boundaries), func(path string) bool { return p.Rules[path] != hidden })
	errs := []error{r.allow("/proc", readRights)}
	for _, device := range []string{"null", "zero", "full", "random", "urandom"} {
		errs = append(errs, r.allow("/dev/"+device, deviceRights))
	}
	// A grant on /dev/shm would open anything of ours that lies there.
	exposed := false
	for path := range p.Rules {
		exposed = exposed || beneath(path, "/dev/shm")
	}
	if !exposed {
		errs = append(errs, r.allow("/dev/shm", sharedMemoryRights))
	}
	for _, path := range boundaries {
		switch p.Rules[path] {
		case writable:
			errs = append(errs, r.allow(path, r.handled&^(landlock.AccessFSMakeBlock|landlock.AccessFSMakeChar)))
		case readable:
			errs = append(errs, r.allowAround(path, holes))
		}
	}
	return errors.Join(errs...)
}

// allowAround makes a path readable but for the holes in it. Landlock has no
// rule that denies, so a folder with a hole is granted entry by entry.
func (r ruleset) allowAround(path string, holes []string) error {
	if slices.Contains(holes, path) {
		return nil
	}
	holes = slices.DeleteFunc(slices.Clone(holes), func(hole string) bool { return !beneath(hole, path) })
	if len(holes) == 0 {
		return r.allow(path, readRights)
	}
	var errs []error
	if !slices.ContainsFunc(holes, isFolder) {
		errs = append(errs, r.allow(path, landlock.AccessFSReadDir))
	}
	entries, _ := os.ReadDir(path) // What cannot be listed stays hidden.
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			errs = append(errs, r.allowAround(filepath.Join(path, entry.Name()), holes))
		}
	}
	return errors.Join(errs...)
}

func (r ruleset) allow(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	defer unix.Close(fd)
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		rights &= fileRights
	}
	if err := landlock.LandlockAddPathBeneathRule(r.fd, &landlock.PathBeneathAttr{AllowedAccess: rights & r.handled, ParentFd: fd}, 0); err != nil {
		return fmt.Errorf("allow %s: %w", path, err)
	}
	return nil
}

// allowPorts lets a command connect to its services, and to the ephemeral
// ports on which the listeners of its tests land.
func (r ruleset) allowPorts(services []uint16) error {
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if err != nil {
		return err
	}
	var first, last int
	if _, err := fmt.Sscan(string(text), &first, &last); err != nil {
		return fmt.Errorf("read the range of ephemeral ports: %w", err)
	}
	ports := slices.Clone(services)
	for port := first; port <= last; port++ {
		ports = append(ports, uint16(port))
	}
	for _, port := range ports {
		rule := landlock.NetPortAttr{AllowedAccess: landlock.AccessNetConnectTCP, Port: uint64(port)}
		if err := landlock.LandlockAddNetPortRule(r.fd, &rule, 0); err != nil {
			return fmt.Errorf("allow port %d: %w", port, err)
		}
	}
	return nil
}
