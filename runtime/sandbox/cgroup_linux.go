package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupPrefix = "gh-factory-"

// findCgroups is nil unless this process may make groups that limit both memory and processes.
func findCgroups() *cgroups {
	own, _ := os.ReadFile("/proc/self/cgroup") // Without it, there are none.
	found := cgroupsIn("/sys/fs/cgroup", string(own), os.Getuid())
	if found != nil {
		found.sweep()
	}
	return found
}

func cgroupsIn(root, own string, user int) *cgroups {
	paths := map[string]string{}
	for line := range strings.Lines(own) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 { // ID:CONTROLLERS:PATH
			paths[fields[1]] = filepath.Join(root, fields[1], fields[2])
		}
	}
	writable := func(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }
	if writable(paths["memory"]) && writable(paths["pids"]) {
		return &cgroups{memory: paths["memory"], processes: paths["pids"]}
	}
	// In version 2, a group that holds processes can have no limited children, so the command's goes beside this one.
	// That is only right in the tree that systemd hands to a user. Elsewhere it would leave a service's own limits behind.
	parent := filepath.Dir(paths[""])
	enabled, _ := os.ReadFile(filepath.Join(parent, "cgroup.subtree_control"))
	controllers := strings.Fields(string(enabled))
	if strings.Contains(parent, fmt.Sprintf("/user@%d.service/", user)) && writable(parent) && slices.Contains(controllers, "memory") && slices.Contains(controllers, "pids") {
		return &cgroups{memory: parent, processes: parent, unified: true}
	}
	return nil
}

// sweep removes the groups of killed controllers. The kernel keeps any that is in use.
func (c *cgroups) sweep() {
	for _, parent := range []string{c.memory, c.processes} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			var pid int
			if _, err := fmt.Sscanf(entry.Name(), cgroupPrefix+"%d-", &pid); err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
				_ = unix.Rmdir(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

// limit makes a job's groups. check says whether the kernel has had to hold it to a limit.
func (c *cgroups) limit(j *job) (check func() error, err error) {
	name := fmt.Sprint(cgroupPrefix, os.Getpid(), "-", rand.Text())
	memory, processes := filepath.Join(c.memory, name), filepath.Join(c.processes, name)
	// Moving one thread takes no lock on the whole system, which costs more than the rest of the sandbox.
	members, most, swap, swapLimit, events := "tasks", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", j.Limits.Memory, "memory.oom_control"
	if c.unified {
		members, most, swap, swapLimit, events = "cgroup.procs", "memory.max", "memory.swap.max", 0, "memory.events"
	}
	for _, dir := range slices.Compact([]string{memory, processes}) {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, fmt.Errorf("make the command's cgroup: %w", err)
		}
		j.Setup.Cgroups = append(j.Setup.Cgroups, filepath.Join(dir, members))
		j.cleanups = append(j.cleanups, func() error { removeCgroup(dir); return nil })
	}
	set := func(dir, file string, value uint64) error {
		return os.WriteFile(filepath.Join(dir, file), fmt.Append(nil, value), 0o644)
	}
	if err := errors.Join(set(memory, most, j.Limits.Memory), set(processes, "pids.max", uint64(j.Limits.Processes))); err != nil {
		return nil, fmt.Errorf("limit the command's cgroup: %w", err)
	}
	_ = set(memory, swap, swapLimit) // The kernel may not count swap.
	return func() error {
		if killed, _ := numberIn(filepath.Join(memory, events), "oom_kill"); killed > 0 {
			return j.Limits.overMemory()
		}
		if refused, _ := numberIn(filepath.Join(processes, "pids.events"), "max"); refused > 0 {
			return j.Limits.overProcesses()
		}
		return nil
	}, nil
}

// removeCgroup waits a moment for processes that are still dying. What stays is for a later sweep.
func removeCgroup(dir string) {
	for range 100 {
		if err := unix.Rmdir(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}
