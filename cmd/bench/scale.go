package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	usualLines = 100
	growth     = 10
)

// measureScale reads each file that people write at a usual size, and at ten times that.
func measureScale(ctx context.Context, r *rig) error {
	shelf, err := r.output(ctx, r.factory, "skill", "path")
	if err != nil {
		return err
	}
	file := filepath.Join(r.dir, "input")
	var missed []error
	for _, input := range []struct {
		name, path, head string
		args             []string
	}{
		{"task", file, "# Add a file\n", []string{"run", "--file", file}},
		{"config", file, "pull_request:\n labels:\n", []string{"config", "--config", file}},
		{"plan", "", "## Scope\n- .\n## Steps\n", []string{"resume", "last"}},
		{"overlay", filepath.Join(strings.TrimSpace(string(shelf)), "repository-skill-overlay.yaml"), "rules:\n", []string{"skill", "validate"}},
	} {
		var peaks [2]int64
		read := func(i, lines int) func() (time.Duration, error) {
			return func() (time.Duration, error) {
				text := input.head + strings.Repeat(" - One more line of the kind that people write\n", lines)
				if err := r.place(ctx, input.path, text); err != nil {
					return 0, err
				}
				took, err := r.costOf(ctx, nil, &bytes.Buffer{}, r.factory, input.args...)
				peaks[i] = max(peaks[i], took.peakBytes)
				return took.wall, err
			}
		}
		times, err := alternate(r.rounds, read(0, growth*usualLines), read(1, usualLines))
		if err != nil {
			return err
		}
		missed = append(missed, report(os.Stdout, side{input.name + ", ten times", times[0]}, side{input.name, times[1]}, growth))
		fmt.Printf("%-26s %d MB and %d MB\n", "peak memory", peaks[0]/1e6, peaks[1]/1e6)
		missed = append(missed, reportRatio(os.Stdout, float64(peaks[0])/float64(peaks[1]), growth))
	}
	return errors.Join(missed...)
}

// place writes the text to the path, or without one, over a new run's plan.
func (r *rig) place(ctx context.Context, path, text string) error {
	if path == "" {
		printed, err := r.output(ctx, r.factory, "plan", "--title", "Add a file", "--jq", `.dir + "/plan.md"`)
		if err != nil {
			return err
		}
		path = strings.TrimSpace(string(printed))
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}
