// Bench compares a whole run with one `copilot -p` process for each role, and
// fails if the run takes more than the allowed share of that time. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const allowedRatio = 0.35

func main() {
	factory := flag.String("factory", "bin/gh-factory", "the binary to time")
	copilot := flag.String("copilot", "copilot", "the Copilot CLI, for both sides")
	rounds := flag.Int("rounds", 9, "timed rounds, after one that warms up")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := measure(ctx, *factory, *copilot, *rounds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, factory, copilot string, rounds int) error {
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	r, err := newRig(ctx, factory, copilot)
	if err != nil {
		return err
	}
	defer r.close()
	var runs, prompts []time.Duration
	// The sides take turns, so that a change in the machine's load reaches both.
	for round := range rounds + 1 {
		run, err := r.timeRun(ctx)
		if err != nil {
			return err
		}
		prompt, err := r.timePrompts(ctx)
		if err != nil {
			return err
		}
		if round > 0 {
			fmt.Fprintf(os.Stderr, "round %d: %.2f s against %.2f s\n", round, run.Seconds(), prompt.Seconds())
			runs, prompts = append(runs, run), append(prompts, prompt)
		}
	}
	fmt.Printf("\n%s/%s, %d cores, sandbox %s, median of %d\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.sandbox, rounds)
	return report(os.Stdout, runs, prompts)
}

func report(out io.Writer, runs, prompts []time.Duration) error {
	row := func(name string, times []time.Duration) {
		fmt.Fprintf(out, "%-26s %.2f s (%.2f to %.2f)\n", name, median(times).Seconds(), slices.Min(times).Seconds(), slices.Max(times).Seconds())
	}
	row("gh-factory run", runs)
	row("copilot -p for each role", prompts)
	ratio := median(runs).Seconds() / median(prompts).Seconds()
	fmt.Fprintf(out, "%-26s %.3f (at most %.2f)\n", "ratio", ratio, allowedRatio)
	if ratio > allowedRatio {
		return fmt.Errorf("the ratio is above %.2f", allowedRatio)
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
