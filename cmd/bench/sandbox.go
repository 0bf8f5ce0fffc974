package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

const (
	allowedFirstRatio   = 1.5
	allowedCommandRatio = 1.5
	// allowedArchiveRatio is against a clone, and allowedViewRatio against a run that sees all history.
	allowedArchiveRatio, allowedViewRatio = 1.5, 3.0
	// firstRelease had no layers, limits or proxy.
	firstRelease = "f62fb61"
	commands     = 40
	commits      = 50_000
)

const pagerFormat = `package pager

import (
	"net/http"

	"github.com/spf13/pflag"
)

var _, _ = http.Get, pflag.Parse

func Count(items int) int {
	return %s / 10
}
`

// measureWarm compares a first verify with the second, on a Go project with a dependency that its user has built and tested.
func measureWarm(ctx context.Context, r *rig) error {
	modules, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	test := func(items, pages int) string {
		return strings.Replace(fmt.Sprintf(testFormat, items, pages), "package p", "package pager", 1)
	}
	r.env = append(r.env, "GOFLAGS=-modcacherw")
	build := "GONOSUMDB=* GOPROXY=file://" + strings.TrimSpace(string(modules)) + "/cache/download go mod tidy && go build ./... && go vet ./... && go test ./..."
	err = r.commit(ctx, map[string]string{
		"repo/go.mod": "module bench\n\ngo 1.24\n\nrequire github.com/spf13/pflag v1.0.9\n", "home/.config/gh-factory/config.yaml": "{}\n",
		"repo/pager.go": fmt.Sprintf(pagerFormat, "items"), "repo/pager_test.go": test(20, 2),
	})
	if err == nil {
		_, err = r.output(ctx, "sh", "-c", build+" && git add go.sum && git commit --message Sums")
	}
	if err == nil {
		err = r.commit(ctx, map[string]string{"repo/pager.go": fmt.Sprintf(pagerFormat, "(items + 9)"), "repo/pager_test.go": test(25, 3)})
	}
	if err != nil {
		return err
	}
	data := filepath.Join(r.dir, "data")
	verify := func(second bool) (time.Duration, error) {
		started := time.Now()
		printed, err := r.output(ctx, r.factory, "verify", "HEAD", "--json", "--data-dir", data)
		var verified controller.Verified
		if err != nil || json.Unmarshal(printed, &verified) != nil || verified.Proof.Status != record.Proven || verified.Baseline.Cached != second {
			return 0, errors.Join(err, fmt.Errorf("the change was not proven, with a baseline that only the second verify has cached:\n%s", printed))
		}
		return time.Since(started), nil
	}
	times, err := alternate(r.rounds, afterRemoving(data, func() (time.Duration, error) { return verify(false) }), func() (time.Duration, error) { return verify(true) })
	if err != nil {
		return err
	}
	return report(os.Stdout, side{"the first verify", times[0]}, side{"the second", times[1]}, allowedFirstRatio)
}

func afterRemoving(dir string, take func() (time.Duration, error)) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		if err := os.RemoveAll(dir); err != nil {
			return 0, err
		}
		return take()
	}
}

// measureCommand compares what one more command of a model's adds to a run, now and in the first release, which it builds.
func measureCommand(ctx context.Context, r *rig) error {
	released := filepath.Join(r.dir, "released")
	const build = `mkdir "$1.src" && git archive "$0" | tar -x -C "$1.src" && cd "$1.src" && CGO_ENABLED=0 go build -trimpath -gcflags=all=-dwarf=false -ldflags '-s -w' -o "$1" ./cmd/gh-factory`
	if output, err := exec.CommandContext(ctx, "sh", "-c", build, firstRelease, released).CombinedOutput(); err != nil {
		return fmt.Errorf("build commit %s, which needs a clone with its history: %w\n%s", firstRelease, err, output)
	}
	const step, last = "  - bash: {command: touch note.txt}\n", "  - submit: {outcome: changed, title: Add a note, summary: Add a note.}\n"
	err := r.commit(ctx, map[string]string{
		"one.yaml": "implementer:\n" + step + last, "many.yaml": "implementer:\n" + strings.Repeat(step, commands+1) + last,
		"bubblewrap.yaml": "sandbox: {mode: bubblewrap}", "landlock.yaml": "sandbox: {mode: landlock}", "repo/other.txt": "",
	})
	if err != nil {
		return err
	}
	for _, mode := range []string{"bubblewrap", "landlock"} {
		oneMore := func(factory string) func() (time.Duration, error) {
			return func() (time.Duration, error) {
				one, oneErr := r.rehearsal(ctx, factory, "--config", "../"+mode+".yaml", "--script", "../one.yaml")()
				many, manyErr := r.rehearsal(ctx, factory, "--config", "../"+mode+".yaml", "--script", "../many.yaml")()
				return (many - one) / commands, errors.Join(oneErr, manyErr)
			}
		}
		times, failed := alternate(r.rounds, oneMore(r.factory), oneMore(released))
		if failed != nil {
			return failed
		}
		err = errors.Join(err, report(os.Stdout, side{"a command under " + mode, times[0]}, side{"in the first release", times[1]}, allowedCommandRatio))
	}
	return err
}

// measureBaseHistory times sandbox.history: base on a long history: the first run, which packs it, and a later one.
func measureBaseHistory(ctx context.Context, r *rig) error {
	var stream strings.Builder
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/long\ncommitter Bench <bench@example.com> %d +0000\ndata 7\nChange\nM 644 inline d%d/f%d\ndata <<END\n%d\nEND\n", 1_000_000_000+i, i%40, i%1000, i)
	}
	if _, err := r.costOf(ctx, strings.NewReader(stream.String()), &bytes.Buffer{}, "sh", "-c",
		`git fast-import --quiet && git checkout long && git gc && git tag v1 HEAD~100 && echo 'sandbox: {history: base}' > ../base.yaml`); err != nil {
		return err
	}
	data := filepath.Join(r.dir, "data")
	narrowed := r.rehearsal(ctx, r.factory, "--data-dir", data, "--config", "../base.yaml")
	times, err := alternate(r.rounds, afterRemoving(data, narrowed), narrowed, r.rehearsal(ctx, r.factory), func() (time.Duration, error) {
		cloned, err := r.costOf(ctx, nil, &bytes.Buffer{}, "git", "clone", "--no-local", ".", data+"/clone")
		return cloned.wall, err
	})
	if err != nil {
		return err
	}
	return errors.Join(report(os.Stdout, side{"the first run", times[0]}, side{"git clone --no-local", times[3]}, allowedArchiveRatio),
		report(os.Stdout, side{"a later run", times[1]}, side{"with all history", times[2]}, allowedViewRatio))
}

// rehearsal times a run on the fake runtime.
func (r *rig) rehearsal(ctx context.Context, factory string, more ...string) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		started := time.Now()
		printed, err := r.output(ctx, factory, append(runArguments("--runtime", "fake"), more...)...)
		return time.Since(started), cmp.Or(err, checkRun(printed))
	}
}
