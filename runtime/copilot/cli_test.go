//go:build unix

package copilot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/testenv"
)

const hangThenSubmit = `tester: [[view: {text: x}, hang: {}], [submit: {verdict: ok}]]`

// tracked starts the real CLI through a script that notes its process id.
type tracked struct{ script string }

// track with behindLauncher keeps a parent above the CLI, as npm's launcher does.
func track(t *testing.T, behindLauncher bool) tracked {
	t.Helper()
	script := agenttest.WriteFile(t, filepath.Join(t.TempDir(), "copilot"),
		fmt.Sprintf("#!/bin/sh\necho $$ > \"$0.pid\"\nexec %q \"$@\"\n", nativeBinary(testenv.Copilot(t))))
	if behindLauncher {
		if err := os.Rename(script, script+".child"); err != nil {
			t.Fatal(err)
		}
		agenttest.WriteFile(t, script, "#!/bin/sh\n\"$0.child\" \"$@\"\nexit $?\n")
	}
	return tracked{script}
}

func (c tracked) variable() string { return "COPILOT_CLI_PATH=" + c.script }

func (c tracked) pid(t *testing.T) int {
	t.Helper()
	files, _ := filepath.Glob(c.script + "*.pid")
	text, err := os.ReadFile(strings.Join(files, ""))
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func (c tracked) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(c.pid(t), signal); err != nil {
		t.Fatal(err)
	}
}

func (c tracked) wantGone(t *testing.T) {
	t.Helper()
	ps, pid := testenv.Program(t, "ps", "apt-get install procps"), strconv.Itoa(c.pid(t))
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if state, _ := exec.Command(ps, "-o", "stat=", "-p", pid).Output(); len(state) == 0 || state[0] == 'Z' {
			return
		}
	}
	c.signal(t, syscall.SIGKILL)
	t.Error("the CLI is still running")
}

func waitForHang(t *testing.T, server *modeltest.Server) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := server.WaitForHang(ctx); err != nil {
		t.Fatal(err)
	}
}

// hanging starts a conversation, and returns once the model keeps it waiting.
func (r *rig) hanging(t *testing.T) <-chan error {
	t.Helper()
	r.SetScript(agenttest.Script(t, hangThenSubmit))
	outcome := make(chan error, 1)
	go func() {
		_, err := r.Run(t.Context(), agenttest.TesterRequest())
		outcome <- err
	}()
	waitForHang(t, r.Server)
	return outcome
}

func TestDeathAndRestart(t *testing.T) {
	t.Parallel()
	cli := track(t, false)
	r := newRig(t, withProvider, withEnv(cli.variable()))
	outcome := r.hanging(t)
	cli.signal(t, syscall.SIGKILL)
	agenttest.WantFailure(t, <-outcome, agent.FailureCrash)
	if _, err := r.Run(t.Context(), agenttest.TesterRequest()); err != nil {
		t.Fatalf("after a death mid-turn: %v", err)
	}

	cli.signal(t, syscall.SIGKILL)
	cli.wantGone(t)
	r.mustPlay(t, submitOK, agenttest.TesterRequest())
}

func TestCtrlCIsNoCrash(t *testing.T) {
	t.Parallel()
	cli := track(t, false)
	r := newRig(t, withProvider, withEnv(cli.variable()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.SetScript(agenttest.Script(t, hangThenSubmit))
	req := agenttest.TesterRequest()
	// The worst order: the runtime has seen the CLI die before its caller hears of the signal.
	req.Tools[0].Call = func(conversation context.Context, _ json.RawMessage) (string, error) {
		cli.signal(t, syscall.SIGINT)
		<-conversation.Done()
		cancel()
		return "", nil
	}
	if _, err := r.Run(ctx, req); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestACrashWaitsAMomentForCtrlC(t *testing.T) {
	died := crash("stopped unexpectedly")
	for delay, want := range map[time.Duration]error{100 * time.Millisecond: context.Canceled, time.Second: died} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(delay, cancel)
			if err := preferCancel(ctx, died); !errors.Is(err, want) {
				t.Errorf("with a signal after %s: %v", delay, err)
			}
		})
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for _, behindLauncher := range []bool{false, true} {
		cli := track(t, behindLauncher)
		r := newRig(t, withProvider, withEnv(cli.variable()))
		outcome := r.hanging(t)
		r.Runtime.Close()
		cli.wantGone(t)
		_, err := r.Run(t.Context(), agenttest.TesterRequest())
		if cutShort := <-outcome; !errors.Is(cutShort, errClosed) || !errors.Is(err, errClosed) {
			t.Errorf("the open conversation got %v, and a later one %v", cutShort, err)
		}
	}
}

func TestCloseDuringStart(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
	r.Runtime.Close()
	if _, err := r.Models(t.Context()); !errors.Is(err, errClosed) {
		t.Errorf("got %v", err)
	}
}

func TestCLIDiesWithItsController(t *testing.T) {
	const providerVariable = "TEST_CONTROLLER_PROVIDER"
	if url := os.Getenv(providerVariable); url != "" {
		r, err := Start(t.Context(), Options{Environ: os.Environ(), Provider: &Provider{BaseURL: url}, StateDir: os.Getenv("HOME")})
		if err == nil {
			_, err = r.Run(t.Context(), agenttest.TesterRequest())
		}
		t.Fatalf("the controller was to be killed, but ended with %v", err)
	}
	t.Parallel()
	cli, server := track(t, false), modeltest.Start(agenttest.Script(t, hangThenSubmit))
	defer server.Close()
	controller := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	controller.Env = append(agenttest.HostEnv(t, t.TempDir()), cli.variable(), providerVariable+"="+server.ProviderURL())
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	waitForHang(t, server)
	_, _ = controller.Process.Kill(), controller.Wait()
	cli.wantGone(t)
}
