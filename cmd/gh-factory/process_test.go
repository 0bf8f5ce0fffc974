package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// background is a program that start began. Unlike testscript's own, its
// output can be read while it runs, and its exact status afterwards.
type background struct {
	cmd *exec.Cmd
	// output is the path of its two output files, less the extension.
	output string
	ended  chan struct{}
}

func exits(ts *testscript.TestScript, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	status := "0"
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = statusOf(exit.ProcessState)
	} else {
		ts.Check(err)
	}
	wantStatus(ts, status, args[0])
}

func statusOf(state *os.ProcessState) string {
	if !state.Exited() {
		return "killed"
	}
	return strconv.Itoa(state.ExitCode())
}

func wantStatus(ts *testscript.TestScript, got, want string) {
	if got != want {
		ts.Fatalf("the exit status is %s, want %s", got, want)
	}
}

func start(ts *testscript.TestScript, args []string) {
	w, name := worldOf(ts), args[0]
	if w.started[name] != nil {
		ts.Fatalf("%s has not been finished", name)
	}
	b := &background{output: filepath.Join(ts.Getenv("WORK"), name), ended: make(chan struct{})}
	stdout, err := os.Create(b.output + ".stdout")
	ts.Check(err)
	defer stdout.Close()
	stderr, err := os.Create(b.output + ".stderr")
	ts.Check(err)
	defer stderr.Close()
	// env finds the program on the script's PATH, and becomes it.
	b.cmd = exec.Command("env", args[1:]...)
	b.cmd.Dir, b.cmd.Env, b.cmd.Stdout, b.cmd.Stderr = ts.MkAbs("."), environment(ts), stdout, stderr
	ts.Check(b.cmd.Start())
	go func() {
		_ = b.cmd.Wait() // finish reads the status.
		close(b.ended)
	}()
	w.started[name] = b
	ts.Defer(func() {
		_ = b.cmd.Process.Signal(syscall.SIGTERM) // It may have ended.
		defer time.AfterFunc(10*time.Second, func() { _ = b.cmd.Process.Kill() }).Stop()
		<-b.ended
		if w.started[name] == b {
			output, _ := os.ReadFile(b.output + ".stderr")
			ts.Logf("[stderr of %s]\n%s", name, output)
		}
	})
}

// environment returns the script's variables, which testscript gives only to its own children.
func environment(ts *testscript.TestScript) []string {
	file := filepath.Join(worldOf(ts).t.TempDir(), "environment")
	ts.Check(ts.Exec("sh", "-c", `env -0 >"$0"`, file))
	return strings.FieldsFunc(ts.ReadFile(file), func(r rune) bool { return r == 0 })
}

func startedAs(ts *testscript.TestScript, name string) *background {
	b := worldOf(ts).started[name]
	if b == nil {
		ts.Fatalf("nothing was started as %s", name)
	}
	return b
}

func finish(ts *testscript.TestScript, args []string) {
	b := startedAs(ts, args[0])
	select {
	case <-b.ended:
	case <-time.After(patience):
		ts.Fatalf("%s still runs after %s", args[0], patience)
	}
	delete(worldOf(ts).started, args[0])
	fmt.Fprint(ts.Stdout(), ts.ReadFile(b.output+".stdout"))
	fmt.Fprint(ts.Stderr(), ts.ReadFile(b.output+".stderr"))
	wantStatus(ts, statusOf(b.cmd.ProcessState), args[1])
}

func sendSignal(ts *testscript.TestScript, args []string) {
	signal, known := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL}[args[1]]
	if !known {
		ts.Fatalf("unknown signal %s", args[1])
	}
	w, target := worldOf(ts), startedAs(ts, args[0]).cmd.Process
	w.seen = append(w.seen, descendants(listProcesses(ts), target.Pid)...)
	ts.Check(target.Signal(signal))
}

// killCopilot takes the deepest match, as npm's launcher has the same arguments as the CLI.
func killCopilot(ts *testscript.TestScript, args []string) {
	ts.Check(syscall.Kill(theCopilot(ts, args[0]).pid, syscall.SIGKILL))
}

func oneCopilot(ts *testscript.TestScript, args []string) { theCopilot(ts, args[0]) }

func theCopilot(ts *testscript.TestScript, name string) processEntry {
	w, family := worldOf(ts), descendants(listProcesses(ts), startedAs(ts, name).cmd.Process.Pid)
	w.seen = append(w.seen, family...)
	clis := slices.DeleteFunc(slices.Clone(family), func(p processEntry) bool {
		return !strings.Contains(p.command, "copilot") || !strings.Contains(p.command, " --stdio") && !strings.Contains(p.command, " --acp")
	})
	if len(clis) != 1 {
		ts.Fatalf("%s has %d Copilot CLIs among %v", name, len(clis), family)
	}
	return clis[0]
}

// noLeftovers looks for orphans too, which only their folder or arguments tie to the script.
func noLeftovers(ts *testscript.TestScript, _ []string) {
	w, work := worldOf(ts), ts.Getenv("WORK")+"/"
	eventually(ts, 10*time.Second, func() string {
		all, folders := listProcesses(ts), workingFolders()
		// What still descends from the test was not left behind: it is a service of this script or another's.
		attached := descendants(all, os.Getpid())
		for _, p := range all {
			seen := slices.ContainsFunc(w.seen, func(old processEntry) bool { return old.pid == p.pid && old.command == p.command })
			ours := seen || strings.Contains(p.command, work) || strings.HasPrefix(folders[p.pid]+"/", work)
			if ours && !slices.Contains(attached, p) {
				return fmt.Sprintf("process %d was left behind: %s", p.pid, p.command)
			}
		}
		return ""
	})
}

type processEntry struct {
	pid, parent int
	command     string
}

// listProcesses leaves out zombies.
func listProcesses(ts *testscript.TestScript) []processEntry {
	output, err := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args=").Output()
	ts.Check(err)
	var all []processEntry
	for _, row := range regexp.MustCompile(`(?m)^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$`).FindAllStringSubmatch(string(output), -1) {
		pid, _ := strconv.Atoi(row[1])
		parent, _ := strconv.Atoi(row[2])
		all = append(all, processEntry{pid, parent, row[3]})
	}
	return all
}

// descendants lists each process before its children.
func descendants(all []processEntry, pid int) []processEntry {
	var found []processEntry
	for _, p := range all {
		if p.parent == pid {
			found = append(append(found, p), descendants(all, p.pid)...)
		}
	}
	return found
}

// workingFolders maps process ids to folders. Both ways fail for some processes, which are not the script's.
func workingFolders() map[int]string {
	folders := map[int]string{}
	if runtime.GOOS != "linux" {
		output, _ := exec.Command("lsof", "-d", "cwd", "-Fpn").Output()
		for _, row := range regexp.MustCompile(`(?m)^p(\d+)\n(?:fcwd\n)?n(.*)$`).FindAllStringSubmatch(string(output), -1) {
			pid, _ := strconv.Atoi(row[1])
			folders[pid] = row[2]
		}
		return folders
	}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
		folders[pid], _ = os.Readlink(link)
	}
	return folders
}
