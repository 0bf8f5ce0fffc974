package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"gh-factory/controller/record"
)

const (
	manyRuns, fewRuns   = 10_000, 100
	laterPages          = 5
	allowedHistoryRatio = 2.0
	allowedListRatio    = 1.5
)

// measureHistory compares status and the dashboard's first page with reading every record, and list with itself on a short history.
func measureHistory(ctx context.Context, r *rig) error {
	many, few := filepath.Join(r.dir, "many"), filepath.Join(r.dir, "few")
	model, err := r.modelRun(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(writeHistory(many, model, manyRuns), writeHistory(few, model, fewRuns)); err != nil {
		return err
	}
	var statusPeak, pagePeak int64
	status := func() (time.Duration, error) {
		var printed bytes.Buffer
		took, err := r.costOf(ctx, nil, &printed, r.factory, "status", "--data-dir", many)
		statusPeak = max(statusPeak, took.peakBytes)
		return took.wall, errors.Join(err, expect(printed.Bytes(), fmt.Sprint(manyRuns, " real runs")))
	}
	page := func() (time.Duration, error) {
		took, err := r.firstPage(ctx, many)
		pagePeak = max(pagePeak, took.peakBytes)
		return took.wall, err
	}
	cold := func(take func() (time.Duration, error)) (time.Duration, error) {
		if err := os.RemoveAll(filepath.Join(many, "cache")); err != nil {
			return 0, err
		}
		return take()
	}
	coldStatus, statusErr := cold(status)
	coldPage, pageErr := cold(page)
	times, err := alternate(r.rounds, func() (time.Duration, error) { return readRecords(many) }, status, page)
	lists, listErr := alternate(3*r.rounds, r.timeCommand(ctx, r.factory, "list", "--data-dir", many), r.timeCommand(ctx, r.factory, "list", "--data-dir", few))
	if err := errors.Join(statusErr, pageErr, err, listErr); err != nil {
		return err
	}
	fmt.Printf("%-26s status %.2f s, first page %.2f s\n", "without the cache", coldStatus.Seconds(), coldPage.Seconds())
	reading := side{"reading every run.json", times[0]}
	return errors.Join(
		report(os.Stdout, side{"status", times[1]}, reading, allowedHistoryRatio), reportPeak(os.Stdout, "status's peak", statusPeak),
		report(os.Stdout, side{"the first page", times[2]}, reading, allowedHistoryRatio), reportPeak(os.Stdout, "the dashboard's peak", pagePeak),
		report(os.Stdout, side{fmt.Sprint("list of ", manyRuns), lists[0]}, side{fmt.Sprint("list of ", fewRuns), lists[1]}, allowedListRatio),
	)
}

// modelRun is a whole run's record, with the cost and the lengths of text that a scripted model does not give.
func (r *rig) modelRun(ctx context.Context) (*record.Run, error) {
	var run record.Run
	_, err := r.hear(runScript, func() error {
		printed, err := r.output(ctx, r.factory, runArguments()...)
		return errors.Join(err, checkRun(printed), json.Unmarshal(printed, &run))
	})
	prose := strings.Repeat("A sentence of the kind that a task or a model's result holds. ", 16)
	run.Task.Description = prose + prose
	for i := range run.Invocations {
		run.Invocations[i].Artifact = fmt.Appendf(nil, `{"summary": %q}`, prose)
		run.Invocations[i].Usage.NanoAIU = new(int64(i+1) * 3e9)
	}
	return &run, err
}

// writeHistory has 30 runs a day in 12 repositories. A tenth need a person, and a tenth failed.
func writeHistory(dataDir string, model *record.Run, count int) error {
	for i := range count {
		run := *model
		run.CreatedAt = model.CreatedAt.Add(-time.Duration(i+1) * 48 * time.Minute)
		run.ID, run.Task.Title, run.Repository = record.NewID(run.CreatedAt), fmt.Sprint("Mend the fault of report ", i), fmt.Sprint("/src/service", i%12)
		switch i % 10 {
		case 3:
			run.State, run.Hold = record.NeedsHuman, &record.Hold{Cause: record.CauseQuestions, Questions: []string{"Which total is meant?"}}
		case 7:
			run.State = record.Failed
		}
		encoded, err := json.MarshalIndent(run, "", "  ")
		path := filepath.Join(dataDir, "runs", run.ID, record.RunFile)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, encoded, 0o600), os.Chtimes(path, run.CreatedAt, run.CreatedAt)); err != nil {
			return err
		}
		if i == 0 && count == manyRuns {
			fmt.Printf("%-26s %d of %d bytes\n", "records", count, len(encoded))
		}
	}
	return nil
}

// readRecords decodes nothing, and starts no process.
func readRecords(dataDir string) (time.Duration, error) {
	started := time.Now()
	entries, err := os.ReadDir(filepath.Join(dataDir, "runs"))
	for _, entry := range entries {
		if _, err := os.ReadFile(filepath.Join(dataDir, "runs", entry.Name(), record.RunFile)); err != nil {
			return 0, err
		}
	}
	return time.Since(started), err
}

// firstPage takes from the start of the process to the page's last byte. Its peak includes later pages, as an open tab asks for them.
func (r *rig) firstPage(ctx context.Context, dataDir string) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd, started := r.command(ctx, r.factory, "dashboard", "--open=false", "--data-dir", dataDir), time.Now()
	printed, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return cost{}, err
	}
	address, _ := bufio.NewReader(printed).ReadString('\n') // Without one, the request fails.
	err = fetchPage(strings.TrimSpace(address))
	took := time.Since(started)
	for range laterPages {
		err = errors.Join(err, fetchPage(strings.TrimSpace(address)))
	}
	err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	return cost{wall: took, peakBytes: peakBytes(cmd.ProcessState)}, err
}

func fetchPage(address string) error {
	jar, _ := cookiejar.New(nil) // It never fails.
	response, err := (&http.Client{Jar: jar, Timeout: patience}).Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return errors.Join(err, expect(page, fmt.Sprint("Runs 1 to 50 of ", manyRuns)))
}

func expect(printed []byte, text string) error {
	if !bytes.Contains(printed, []byte(text)) {
		return fmt.Errorf("%q is not in:\n%s", text, printed)
	}
	return nil
}
