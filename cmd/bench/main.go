// Bench measures the speed targets of docs/performance.md, and fails if one is missed.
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
	onlyProfile := flag.Bool("profile", false, "measure only the profile of a large repository")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := measure(ctx, *factory, *copilot, *rounds, *onlyProfile)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, factory, copilot string, rounds int, onlyProfile bool) error {
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	// This comes first, while the benchmark's own memory is least.
	profileErr := measureProfile(ctx, factory, rounds)
	if onlyProfile {
		return profileErr
	}
	r, err := newRig(ctx, factory, copilot)
	if err != nil {
		return errors.Join(profileErr, err)
	}
	defer r.close()
	return errors.Join(profileErr, measureRun(ctx, r, rounds), measureProof(ctx, r, rounds))
}

// measureRun compares a whole run with one `copilot -p` process for each role.
func measureRun(ctx context.Context, r *rig, rounds int) error {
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
	return report(os.Stdout, side{"gh-factory run", runs}, side{"copilot -p for each role", prompts}, allowedRatio)
}

type side struct {
	name  string
	times []time.Duration
}

func report(out io.Writer, ours, other side, allowed float64) error {
	for _, s := range []side{ours, other} {
		fmt.Fprintf(out, "%-26s %.3f s (%.3f to %.3f)\n", s.name, median(s.times).Seconds(), slices.Min(s.times).Seconds(), slices.Max(s.times).Seconds())
	}
	ratio := median(ours.times).Seconds() / median(other.times).Seconds()
	fmt.Fprintf(out, "%-26s %.3f (at most %.2f)\n", "ratio", ratio, allowed)
	if ratio > allowed {
		return fmt.Errorf("the ratio of %s is above %.2f", ours.name, allowed)
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
