package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	fieldCall         = 0
	fieldArchitecture = 4
	fieldDomain       = 16
	fieldType         = 24
	fieldProtocol     = 32
)

const (
	x32Calls       = 0x40000000
	socketTypeMask = 0xf
)

type filter = []unix.SockFilter

// filterSockets refuses the sockets that this kernel's Landlock cannot confine:
// Unix sockets, which would reach Docker or D-Bus, and without a network
// namespace everything on the network but TCP.
func filterSockets(j job) error {
	noUnix, onlyTCP := j.Method.LandlockABI < abiUnixSockets, !j.Network && !j.isolated()
	if !noUnix && !onlyTCP {
		return nil
	}
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	allow, deny := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES))
	loadType := append(load(fieldType), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask})
	local, pair, internet := allow, allow, allow
	if noUnix {
		// A datagram socket of a pair can still send to any path.
		local, pair = deny, slices.Concat(loadType, ifEqual(unix.SOCK_STREAM, allow), ifEqual(unix.SOCK_SEQPACKET, allow), deny)
	}
	if onlyTCP {
		tcp := slices.Concat(load(fieldProtocol), ifEqual(0, allow), ifEqual(unix.IPPROTO_TCP, allow), deny)
		internet = slices.Concat(loadType, ifEqual(unix.SOCK_STREAM, tcp), deny)
	}
	socket := slices.Concat(load(fieldDomain), ifEqual(unix.AF_UNIX, local), ifEqual(unix.AF_NETLINK, allow),
		ifEqual(unix.AF_INET, internet), ifEqual(unix.AF_INET6, internet), deny)
	// io_uring can make sockets without the socket call.
	calls := slices.Concat(load(fieldCall), when(unix.BPF_JGE, x32Calls, deny), ifEqual(unix.SYS_IO_URING_SETUP, deny),
		ifEqual(unix.SYS_SOCKET, socket), ifEqual(unix.SYS_SOCKETPAIR, pair), allow)
	program := slices.Concat(load(fieldArchitecture), ifEqual(architecture, calls), deny)

	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&header))); errno != 0 {
		return errno
	}
	return nil
}

func load(field uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: field}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs then, which must end in a verdict, if the loaded field passes the test.
func when(test uint16, value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

func ifEqual(value uint32, then filter) filter { return when(unix.BPF_JEQ, value, then) }
