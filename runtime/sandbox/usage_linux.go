package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// task is a process as /proc describes it.
type task struct {
	pid, threads int
	resident     uint64
}

// tasksByParent has every process that can be seen.
func tasksByParent() map[int][]task {
	children := map[int][]task{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The numbers follow the name, which may itself hold brackets.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 21 {
			number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
			children[number(1)] = append(children[number(1)], task{pid, number(17), uint64(number(21) * os.Getpagesize())})
		}
	}
	return children
}

// checkUsage adds up what the descendants of a supervisor use. It is for machines that give this process no cgroup.
func checkUsage(supervisor int, limits Limits, ownRoot bool) error {
	children := tasksByParent()
	all := slices.Clone(children[supervisor])
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i].pid]...)
		delete(children, all[i].pid)
	}
	var threads int
	var files, resident uint64
	for _, t := range all {
		threads, resident = threads+t.threads, resident+t.resident
	}
	if threads > limits.Processes {
		return limits.overProcesses()
	}
	if ownRoot && len(all) > 0 {
		files = filesInMemory(all[len(all)-1].pid)
	}
	if files+resident <= limits.Memory {
		return nil
	}
	// Pages that processes share were counted for each. Finding those is slow, so it comes last.
	for _, t := range all {
		// One that has ended meanwhile counts as nothing, and one that cannot be looked into counts in full.
		if share, err := numberIn(fmt.Sprintf("/proc/%d/smaps_rollup", t.pid), "Pss_Anon:"); !errors.Is(err, fs.ErrPermission) {
			t.resident = share << 10
		}
		files += t.resident
	}
	if files > limits.Memory {
		return limits.overMemory()
	}
	return nil
}

// filesInMemory measures the folders of a command's own root that no disk stands behind.
func filesInMemory(pid int) (size uint64) {
	var seen []unix.Fsid
	for _, folder := range []string{"/", "/dev/shm"} {
		var inside, outside unix.Statfs_t
		if unix.Statfs(fmt.Sprintf("/proc/%d/root%s", pid, folder), &inside) != nil || unix.Statfs(folder, &outside) != nil {
			continue
		}
		if inside.Type == unix.TMPFS_MAGIC && inside.Fsid != outside.Fsid && !slices.Contains(seen, inside.Fsid) {
			seen, size = append(seen, inside.Fsid), size+(inside.Blocks-inside.Bfree)*uint64(inside.Bsize)
		}
	}
	return size
}

// numberIn reads the number after a key in one of the kernel's files. It is 0 without that key.
func numberIn(file, key string) (uint64, error) {
	text, err := os.ReadFile(file)
	words := strings.Fields(string(text))
	if i := slices.Index(words, key); i >= 0 && i+1 < len(words) {
		return strconv.ParseUint(words[i+1], 10, 64)
	}
	return 0, err
}

func machineMemory() uint64 {
	kibibytes, _ := numberIn("/proc/meminfo", "MemTotal:")
	return kibibytes << 10
}

// yieldFirst is for a command that outruns the watch. The kernel then takes it before any other
// process, and, where it counts a user namespace's processes apart, lets it start no more.
func yieldFirst(j job, ownUsers bool) {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	var allowed unix.Rlimit
	// Counting apart is older than this version of Landlock.
	if ownUsers && j.Method.LandlockABI >= abiRename && unix.Getrlimit(unix.RLIMIT_NPROC, &allowed) == nil {
		most := min(uint64(2*j.Limits.Processes), allowed.Cur)
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most})
	}
}
