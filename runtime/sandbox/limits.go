package sandbox

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/dustin/go-humanize"
)

// Limits bound one command with all that it starts. A zero takes the default, which only keeps the machine alive.
type Limits struct {
	// Memory is in bytes. The default is three quarters of the machine's.
	Memory uint64
	// Processes counts threads too.
	Processes int
	// Disk is the size in bytes of the files that a command writes. The default is nine tenths of the free space.
	Disk uint64
}

const (
	defaultProcesses = 8192
	// exitKilled is the shell's status for a command that was killed.
	exitKilled = 137
)

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.Memory, machineMemory()/4*3), cmp.Or(l.Processes, defaultProcesses), l.Disk}
}

// overLimit says which limit ended a command.
type overLimit struct{ key, limit, detail string }

func (e overLimit) Error() string {
	return fmt.Sprintf("the command was ended, as it passed the limit of %s.%s If it needs more, raise sandbox.limits.%s", e.limit, e.detail, e.key)
}

func (l Limits) overMemory() error {
	return overLimit{key: "memory", limit: humanize.IBytes(l.Memory) + " of memory"}
}

func (l Limits) overProcesses() error {
	return overLimit{key: "processes", limit: fmt.Sprint(l.Processes, " processes and threads")}
}

// Enforcement says, one line for each limit, what it is and what holds a command to it on this machine.
func (s *Sandbox) Enforcement() []string {
	limits, how, disk := s.options.Limits, "checked ten times a second", "nine tenths of the free space"
	if limits.Disk > 0 {
		disk = humanize.IBytes(limits.Disk)
	}
	disk = "disk: " + disk + ", " + how
	if runtime.GOOS != "linux" {
		return []string{"memory: not enforced on this system", "processes: not enforced on this system", disk}
	} else if s.cgroups != nil {
		how = "held by the kernel, in a cgroup"
	}
	return []string{fmt.Sprintf("memory: %s, %s", humanize.IBytes(limits.Memory), how), fmt.Sprintf("processes: %d, %s", limits.Processes, how), disk}
}

// cgroups says where this process may make a command's groups.
type cgroups struct {
	memory, processes string
	// unified is version 2, in which both are one folder.
	unified bool
}
