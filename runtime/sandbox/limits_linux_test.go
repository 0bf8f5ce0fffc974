package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACommandThatPassesALimitEndsAlone(t *testing.T) {
	cases := []struct{ name, script, want string }{
		{"memory", `for i in 1 2 3 4; do ` + python(t, `import time; held = b"x" * (50 << 20); time.sleep(60)`) + ` & done; wait`, "128 MiB of memory"},
		{"processes", `for i in $(seq 100); do setsid sleep 60 & done; wait`, "64 processes and threads"},
		{"disk", `head -c 6M /dev/zero > first; head -c 12M /dev/zero > "$HOME/second"; sleep 60`, "16 MiB on disk. Its largest file is second"},
		{"disk", `mkdir -p "$XDG_CACHE_HOME"; head -c 40M /dev/zero > "$XDG_CACHE_HOME/quick"`, "16 MiB on disk"},
	}
	eachMethod(t, func(t *testing.T, f *fixture) {
		f.Limits = Limits{Memory: 128 << 20, Processes: 64, Disk: 16 << 20}
		s := f.open()
		s = s.on(s.Layer("model", nil))
		// The second round is as on a machine that gives this process no cgroup.
		for _, s.cgroups = range []*cgroups{s.cgroups, nil} {
			for _, c := range cases {
				var noticed string
				s.command.Notice = func(sentence string) { noticed = sentence }
				result, output := s.run(c.script)
				if result.ExitCode != exitKilled || result.TimedOut || !strings.Contains(noticed, c.want) || !strings.HasSuffix(output, "raise sandbox.limits."+c.name+"\n") {
					t.Errorf("%s\nended with %+v:\n%s", c.script, result, output)
				}
				s.succeeds(`rm -f first "$HOME/second" "$XDG_CACHE_HOME/quick"`)
			}
			// Memory that forked processes share counts once, and files that were there do not count.
			f.write(f.Workspace+"/large", strings.Repeat("x", 20<<20))
			s.succeeds(python(t, `import os, time; held = b"x" * (36 << 20); os.fork(); os.fork(); time.sleep(0.5)`))
		}
	})
}

func TestFilesInMemoryCountAsMemory(t *testing.T) {
	eachLinuxMode(t, func(t *testing.T, f *fixture) {
		f.Limits.Memory = 64 << 20
		s := f.open()
		for _, s.cgroups = range []*cgroups{s.cgroups, nil} {
			if output := s.fails("head -c 100M /dev/zero > /dev/shm/large; sleep 60"); !strings.Contains(output, "sandbox.limits.memory") {
				t.Errorf("got %s", output)
			}
		}
	})
}

func TestWhereCgroupsMayBeMade(t *testing.T) {
	root := t.TempDir()
	const users, service = "/user.slice/user-7.slice/user@7.service/app.slice", "/system.slice"
	for _, dir := range []string{users, service, "/memory/own", "/pids"} {
		check(t, writePrivate(filepath.Join(root, dir, "cgroup.subtree_control"), []byte("cpu memory pids\n")))
	}
	for own, want := range map[string]*cgroups{
		"8:pids:/\n4:memory:/own\n0::/\n":     {memory: root + "/memory/own", processes: root + "/pids"},
		"0::" + users + "/terminal.scope\n":   {memory: root + users, processes: root + users, unified: true},
		"0::" + service + "/runner.service\n": nil,
		"0::/\n":                              nil,
		"":                                    nil,
	} {
		if got := cgroupsIn(root, own, 7); (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("in %q: got %+v, want %+v", own, got, want)
		}
	}
}

// The files and their forms are those of the kernel's cgroup-v2 guide.
func TestVersion2Limits(t *testing.T) {
	root := t.TempDir()
	j := &job{Limits: Limits{Memory: 1 << 30, Processes: 99}}
	usage, err := (&cgroups{root, root, true}).limit(j)
	check(t, err)
	dir := filepath.Dir(j.Setup.Cgroups[0])
	for file, want := range map[string]string{"memory.max": "1073741824", "memory.swap.max": "0", "pids.max": "99"} {
		if got, _ := os.ReadFile(filepath.Join(dir, file)); string(got) != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	check(t, writePrivate(dir+"/memory.events", []byte("low 0\nhigh 0\nmax 31\noom 0\noom_kill 0\n")))
	check(t, usage())
	check(t, writePrivate(dir+"/memory.events", []byte("low 0\nhigh 0\nmax 31\noom 1\noom_kill 1\n")))
	if err := usage(); err == nil || !strings.Contains(err.Error(), "1.0 GiB of memory") {
		t.Errorf("after a kill: %v", err)
	}
}
