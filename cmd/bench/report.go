package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

const allowedPeakBytes = 100e6

type side struct {
	name  string
	times []time.Duration
}

// alternate has the sides take turns, so that a change in the machine's load reaches all. The first round only warms up.
func alternate(rounds int, sides ...func() (time.Duration, error)) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(sides))
	for round := range rounds + 1 {
		for i, take := range sides {
			took, err := take()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	return times, nil
}

func report(out io.Writer, ours, other side, allowed float64) error {
	for _, s := range []side{ours, other} {
		fmt.Fprintf(out, "%-26s %.3f s (%.3f to %.3f)\n", s.name, median(s.times).Seconds(), slices.Min(s.times).Seconds(), slices.Max(s.times).Seconds())
	}
	return reportRatio(out, median(ours.times).Seconds()/median(other.times).Seconds(), allowed)
}

func reportRatio(out io.Writer, ratio, allowed float64) error {
	fmt.Fprintf(out, "%-26s %.3f (at most %.2f)\n", "ratio", ratio, allowed)
	if ratio > allowed {
		return fmt.Errorf("the ratio is %.3f, above %.2f", ratio, allowed)
	}
	return nil
}

func reportPeak(out io.Writer, name string, bytes int64) error {
	fmt.Fprintf(out, "%-26s %.0f MB (at most %.0f)\n", name, float64(bytes)/1e6, allowedPeakBytes/1e6)
	if bytes > allowedPeakBytes {
		return fmt.Errorf("%s is above %.0f MB", name, allowedPeakBytes/1e6)
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
