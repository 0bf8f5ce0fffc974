//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func shell(script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

func TestRunReportsHowTheChildEnded(t *testing.T) {
	for script, want := range map[string]int{"true": 0, "exit 3": 3, "kill -KILL $$": -1} {
		result, err := Run(t.Context(), shell(script))
		if err != nil || result.ExitCode != want || result.TimedOut || result.OK() != (want == 0) {
			t.Errorf("%s gave %+v, %v; want status %d", script, result, err, want)
		}
	}
}

func TestRunConnectsTheStreamsAndFolder(t *testing.T) {
	var stdout, stderr strings.Builder
	c := shell("cat; pwd >&2")
	c.Dir, c.Stdin, c.Stdout, c.Stderr = "/", strings.NewReader("in"), &stdout, &stderr
	if _, err := Run(t.Context(), c); err != nil || stdout.String() != "in" || stderr.String() != "/\n" {
		t.Errorf("got %q and %q, %v", &stdout, &stderr, err)
	}
}

func TestRunInheritsNoEnvironment(t *testing.T) {
	t.Setenv("TOKEN", "made-up")
	for _, dir := range []string{"", "/"} {
		var output strings.Builder
		if _, err := Run(t.Context(), Command{Path: "/usr/bin/env", Dir: dir, Stdout: &output}); err != nil || output.Len() > 0 {
			t.Errorf("the child saw %d bytes of environment, %v", output.Len(), err)
		}
	}
}

func TestRunNamesAProgramThatCannotStart(t *testing.T) {
	result, err := Run(t.Context(), Command{Path: "/no/such/program"})
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "/no/such/program") || result.OK() {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestATimeoutIsNoErrorEvenBeforeTheStart(t *testing.T) {
	for _, timeout := range []time.Duration{time.Nanosecond, 100 * time.Millisecond} {
		c := shell("exec sleep 300")
		c.Timeout = timeout
		if result, err := Run(t.Context(), c); err != nil || !result.TimedOut || result.ExitCode != -1 {
			t.Errorf("%s gave %+v, %v", timeout, result, err)
		}
	}
}

type onWrite func()

func (act onWrite) Write(p []byte) (int, error) {
	act()
	return len(p), nil
}

func TestCancellingEndsAChildThatIgnoresTheRequest(t *testing.T) {
	t.Parallel()
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	// It ends by itself only once its input does.
	input, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer held.Close()
	c := shell("trap '' TERM; echo started; exec cat")
	c.Stdin, c.Stdout = input, onWrite(func() { cancel(cause) })
	if result, err := Run(ctx, c); !errors.Is(err, cause) || result.OK() {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAGrandchildThatHoldsTheOutputIsEnded(t *testing.T) {
	t.Parallel()
	alive, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	c := shell("sleep 300 &")
	c.Stdout, c.ExtraFiles = io.Discard, []*os.File{held}
	if result, err := Run(t.Context(), c); err != nil || !result.OK() {
		t.Errorf("got %+v, %v", result, err)
	}
	held.Close()
	_ = alive.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("the grandchild lives on: %v", err)
	}
}
