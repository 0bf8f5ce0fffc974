package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

// searchingScript makes the tools go through every file.
const searchingScript = `
triage:
  - glob: {pattern: "**/*"}
  - grep: {pattern: "7", output_mode: content}
  - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, summary: Add a file.}
`

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// measureMemory watches the controller's process through a whole run. The figure that wait gives would include the CLI.
func measureMemory(ctx context.Context, r *rig) error {
	if err := r.commitLargeRepository(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var printed, progress bytes.Buffer
	var peak int64
	started := time.Now()
	_, err := r.hear(searchingScript, func() error {
		cmd := r.command(ctx, r.factory, runArguments()...)
		cmd.Stdout, cmd.Stderr = &printed, &progress
		if err := cmd.Start(); err != nil {
			return err
		}
		for ; ; time.Sleep(5 * time.Millisecond) {
			// A process that has ended has no such line.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			found := highWaterMark.FindSubmatch(status)
			if found == nil {
				return cmd.Wait()
			}
			peak, _ = strconv.ParseInt(string(found[1]), 10, 64)
		}
	})
	if err := cmp.Or(err, checkRun(printed.Bytes())); err != nil {
		return fmt.Errorf("%w\n%s", err, &progress)
	} else if peak == 0 {
		return errors.New("this is measured from /proc, which only Linux has")
	}
	fmt.Printf("%-26s %.1f s\n", "the run", time.Since(started).Seconds())
	return reportPeak(os.Stdout, "the controller's peak", peak<<10)
}
