// Bench measures the targets of docs/performance.md, and fails if one is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// measurement gets a rig of its own.
type measurement struct {
	name string
	take func(context.Context, *rig) error
}

// measurements has first those that count a child's memory, which Linux starts at the benchmark's own. The smallest peaks go before any large fixture is made.
func measurements() []measurement {
	return []measurement{
		{"scale", measureScale}, {"profile", measureProfile}, {"history", measureHistory}, {"help", measureHelp}, {"memory", measureMemory},
		{"run", measureRun}, {"request", measureFirstRequest}, {"codeact", measureCodeact}, {"task", measureTask}, {"proof", measureProof},
		{"warm", measureWarm}, {"command", measureCommand}, {"base", measureBaseHistory}, {"eval", measureEvalSearch},
	}
}

func main() {
	var s setup
	flag.StringVar(&s.factory, "factory", "bin/gh-factory", "the binary to measure")
	flag.StringVar(&s.copilot, "copilot", "copilot", "the Copilot CLI, for both sides")
	flag.IntVar(&s.rounds, "rounds", 9, "timed rounds, after one that warms up")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := measure(ctx, s, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// measure takes the named measurements, or all.
func measure(ctx context.Context, s setup, only []string) error {
	var names []string
	for _, m := range measurements() {
		names = append(names, m.name)
	}
	if s.rounds < 1 || slices.ContainsFunc(only, func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("give at least 1 round, and any of: %s", strings.Join(names, " "))
	}
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var missed []error
	for _, m := range measurements() {
		if len(only) > 0 && !slices.Contains(only, m.name) || ctx.Err() != nil {
			continue
		}
		r, err := newRig(ctx, s)
		if err != nil {
			return err
		}
		fmt.Printf("\n== %s\n", m.name)
		if err := m.take(ctx, r); err != nil {
			missed = append(missed, fmt.Errorf("%s: %w", m.name, err))
		}
		r.close()
	}
	return errors.Join(append(missed, ctx.Err())...)
}
