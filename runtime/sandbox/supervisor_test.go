//go:build linux || darwin

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// daemon leaves behind a process in another session, which holds a lock for as long as it lives.
// It is in Perl, because macOS has neither flock nor setsid.
const daemon = `(perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; open L, ">lock"; flock L, 2; open U, ">up"; sleep 300' >/dev/null 2>&1 &)
until test -e up; do sleep 0.01; done; rm up; echo ready`

func (f *fixture) awaitDaemonEnd() {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 20*time.Second)
	defer cancel()
	lock := flock.New(f.Workspace + "/lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		f.t.Fatalf("a process outlived its command: %v", err)
	}
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		s := f.open()
		s.prints(daemon, "ready")
		f.awaitDaemonEnd()

		result, err := s.Run(t.Context(), Command{Script: daemon + "; sleep 300", Timeout: 300 * time.Millisecond})
		if err != nil || !result.TimedOut || result.ExitCode != -1 {
			t.Errorf("a timeout gave %+v, %v", result, err)
		}
		f.awaitDaemonEnd()

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := s.Run(ctx, Command{Script: daemon + "; sleep 300", Output: cancelOnWrite(cancel)}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling gave %v", err)
		}
		f.awaitDaemonEnd()
	})
}

func TestNoProcessOutlivesAKilledController(t *testing.T) {
	if mode, workspace, isController := strings.Cut(os.Getenv("CONTROLLER"), ":"); isController {
		s, err := New(t.Context(), Options{Mode: Mode(mode), Workspace: workspace, Cache: workspace + "/../cache", Scratch: workspace + "/../scratch"})
		check(t, err)
		_, err = s.Run(t.Context(), Command{Script: daemon + ` "$TMPDIR"; sleep 300`, Output: os.Stdout})
		t.Fatalf("the controller was not killed: %v", err)
	}
	eachMode(t, func(t *testing.T, f *fixture) {
		controller := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNoProcessOutlivesAKilledController$", "-test.timeout=1m")
		controller.Env = []string{"CONTROLLER=" + string(f.Mode) + ":" + f.Workspace}
		output, err := controller.StdoutPipe()
		check(t, err)
		check(t, controller.Start())
		line, _ := bufio.NewReader(output).ReadString('\n')
		temp, ready := strings.CutPrefix(strings.TrimSpace(line), "ready ")
		if !ready {
			t.Fatalf("the controller said %q", line)
		}
		if strings.HasPrefix(temp, realPath("/tmp")+"/gh-factory-") {
			defer os.RemoveAll(temp)
		}
		check(t, controller.Process.Kill())
		_ = controller.Wait()
		f.awaitDaemonEnd()
	})
}

func TestAnotherProcessKeepsItsEnvironment(t *testing.T) {
	eachLinuxMode(t, func(t *testing.T, f *fixture) {
		other := exec.CommandContext(t.Context(), "sleep", "300")
		other.Env = []string{"TOKEN=" + secret}
		check(t, other.Start())
		t.Cleanup(func() { _ = other.Wait() })
		read := fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid)
		s := f.open()
		s.fails(read)
		s.install().fails(read)
		s.prints("grep CapEff /proc/self/status", "CapEff:\t0000000000000000")
	})
}

func TestCommandsBehaveAsInAShell(t *testing.T) {
	test := func(t *testing.T, f *fixture) {
		s := f.open()
		s.prints("echo out; echo err >/dev/stderr; cat; false | true", "out\nerr")
		s.prints("printf %s '\xff $HOME'", "\xff $HOME")
		s.fails("echo x >&3")
		for script, want := range map[string]int{
			"exit 7": 7, "no-such-program": 127, "-x": 127, "kill -KILL $$": 137, "kill 0": 143,
			"echo \x00": 126, strings.Repeat(" ", maxScriptBytes): 0, strings.Repeat(" ", maxScriptBytes+1): 126,
		} {
			if result, output := s.run(script); result.ExitCode != want {
				t.Errorf("%.20q ended with %d, want %d: %s", script, result.ExitCode, want, output)
			}
		}
		var running sync.WaitGroup
		for i := range 6 {
			running.Go(func() {
				result, err := s.Run(t.Context(), Command{Script: fmt.Sprint("exit ", i), Install: i%2 == 0, Output: io.Discard})
				if err != nil || result.ExitCode != i {
					t.Errorf("concurrent command %d gave %+v, %v", i, result, err)
				}
			})
		}
		running.Wait()
	}
	eachMode(t, test)
	t.Run("none", func(t *testing.T) { test(t, newFixture(t, ModeNone)) })
}

func TestAFailureOfTheSandboxIsAnError(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		s := f.open()
		check(t, os.RemoveAll(f.Workspace))
		if _, err := s.Run(t.Context(), Command{Script: ":"}); err == nil || !strings.Contains(err.Error(), f.Workspace) {
			t.Errorf("got %v, want an error that names the workspace", err)
		}
	})
}

// Root passes checks that others do not, so root runs the tests once more as nobody.
func TestAsAnOrdinaryUser(t *testing.T) {
	requireMode(t, ModeBubblewrap)
	if os.Getuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	const nobody = 65534
	folder, err := os.MkdirTemp("/tmp", "nobody")
	check(t, err)
	defer os.RemoveAll(folder)
	binary, err := os.ReadFile(os.Args[0])
	check(t, err)
	check(t, errors.Join(os.WriteFile(folder+"/tests", binary, 0o755), os.Chown(folder, nobody, nobody)))
	t.Parallel() // Not earlier: another test's fork could hold the copy open for writing.
	tests := exec.CommandContext(t.Context(), folder+"/tests", "-test.skip=^TestReal", "-test.timeout=15m")
	tests.Dir, tests.Env = folder, []string{"PATH=" + systemSearchPath, "TMPDIR=" + folder}
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := tests.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func BenchmarkSandbox(b *testing.B) {
	for _, mode := range []Mode{ModeBubblewrap, ModeLandlock} {
		options := Options{Mode: mode, Workspace: b.TempDir(), Cache: b.TempDir(), Scratch: b.TempDir(), Environ: os.Environ()}
		b.Run(string(mode)+"/New", func(b *testing.B) {
			for b.Loop() {
				s, err := New(b.Context(), options)
				check(b, err)
				check(b, s.Close())
			}
		})
		b.Run(string(mode)+"/Run", func(b *testing.B) {
			s, err := New(b.Context(), options)
			check(b, err)
			defer s.Close()
			for b.Loop() {
				_, err := s.Run(b.Context(), Command{Script: ":"})
				check(b, err)
			}
		})
	}
}
