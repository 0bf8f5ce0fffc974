package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"syscall"
)

// The Landlock ABI versions from which the kernel can restrict each thing.
const (
	abiRename      = 2
	abiTruncate    = 3
	abiTCP         = 4
	abiDeviceIoctl = 5
	abiScopes      = 6
	abiUnixSockets = 9
)

// methodsFor returns the ways to provide a mode on this system, best first.
func methodsFor(mode Mode) ([]method, error) {
	var methods []method
	switch runtime.GOOS {
	case "linux":
		abi := landlockABI()
		methods = []method{
			{Mode: ModeBubblewrap, LandlockABI: abi, OwnNetwork: true, OwnRoot: true, Overlay: true},
			// An overlay needs Linux 5.11, a disk that is not one itself, and user namespaces for more than bwrap.
			{Mode: ModeBubblewrap, LandlockABI: abi, OwnNetwork: true, OwnRoot: true},
			{Mode: ModeLandlock, LandlockABI: abi, OwnNetwork: true, OwnRoot: true, Overlay: true},
			{Mode: ModeLandlock, LandlockABI: abi, OwnNetwork: true, OwnRoot: true},
			// Some containers allow namespaces, but no mounts.
			{Mode: ModeLandlock, LandlockABI: abi, OwnNetwork: true},
			{Mode: ModeLandlock, LandlockABI: abi},
		}
	case "darwin":
		methods = []method{{Mode: ModeSeatbelt}}
	default:
		return nil, fmt.Errorf("commands cannot be sandboxed on %s: use Linux or macOS; on Windows, run gh factory inside WSL 2 (wsl --install)", runtime.GOOS)
	}
	switch mode {
	case ModeAuto, "":
		return methods, nil
	case ModeNone:
		return []method{{Mode: ModeNone}}, nil
	case ModeBubblewrap, ModeLandlock, ModeSeatbelt:
		if methods = slices.DeleteFunc(methods, func(m method) bool { return m.Mode != mode }); len(methods) == 0 {
			return nil, fmt.Errorf("sandbox.mode %s does not exist on %s: set it to auto", mode, runtime.GOOS)
		}
		return methods, nil
	}
	return nil, fmt.Errorf("sandbox.mode %q is unknown: use auto, bubblewrap, landlock, sandbox-exec or none", mode)
}

// unavailable explains why each mode that was tried failed, and how to fix it.
func unavailable(failures map[Mode]error) error {
	fixes := map[Mode]string{
		ModeBubblewrap: "install bubblewrap and allow user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
		ModeLandlock:   "use Linux 5.19 or later with Landlock enabled, or install bubblewrap",
		ModeSeatbelt:   "run gh factory outside any other sandbox",
		ModeNone:       "check that bash runs",
	}
	var explained []error
	for _, mode := range slices.Sorted(maps.Keys(failures)) {
		if err := failures[mode]; errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			return err // A full disk is no fault of the mode.
		}
		explained = append(explained, fmt.Errorf("sandbox mode %s is unavailable: %w; %s", mode, failures[mode], fixes[mode]))
	}
	return errors.Join(explained...)
}

// Gaps says, in plain sentences, what the mode in use does not stop on this
// machine. The limits that all modes share are in docs/reference/sandbox.md.
func (s *Sandbox) Gaps() []string {
	var gaps []string
	add := func(applies bool, gap string) {
		if applies {
			gaps = append(gaps, gap)
		}
	}
	m, offline := s.method, !s.options.Network || s.options.AllowHosts != nil
	switch m.Mode {
	case ModeBubblewrap:
		add(true, "A Unix socket in a readable folder, such as /opt or one of sandbox.read_paths, accepts connections.")
		add(m.LandlockABI < abiScopes, "Commands that have the network can reach the host's abstract Unix sockets, such as an X server's.")
	case ModeLandlock:
		add(m.OwnRoot, "Commands can see other processes' command lines, and share System V shared memory with them.")
		add(!m.OwnRoot, "Commands can see other processes' command lines, and the size of any file whose name they know.")
		add(!m.OwnRoot, "Commands can change the permissions and times of your files, and replace the workspace's .git file.")
		add(!m.OwnRoot, "Commands share /dev/shm and System V shared memory with your other programs.")
		add(!m.OwnRoot, "Commands can read tools' settings in the folders above the workspace, unless they seem to hold a credential.")
		add(!m.OwnRoot && m.LandlockABI < abiTruncate, "Commands can truncate your files.")
		add(m.LandlockABI < abiScopes, "Commands can signal your other processes, and outlive a run by killing their supervisor.")
		add(offline && !m.OwnNetwork && m.LandlockABI < abiTCP, "Commands can open TCP connections to any host.")
		add(offline && !m.OwnNetwork && m.LandlockABI >= abiTCP,
			"Commands can accept TCP connections, and reach any host on an ephemeral port (usually 32768 to 60999) or on a port of sandbox.services.")
	case ModeSeatbelt:
		add(true, "The macOS profile has never been run by its authors.")
		add(true, "Commands can reach every port on localhost.")
		add(true, "Commands can list other processes and may be able to read their arguments and environment.")
		add(true, "Commands can outlive a run by killing their supervisor.")
		add(true, "Commands that have the network can reach the keychain's service, which TLS needs. Only the keychains' files are hidden.")
	default:
		return []string{"Nothing is confined: commands can read and change all your files, read other processes' secrets and use the network."}
	}
	add(!offline, "Every command has the network, localhost included, because sandbox.network is set.")
	return gaps
}
