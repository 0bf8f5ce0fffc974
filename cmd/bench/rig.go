package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
)

const (
	anyModel = "gpt-5.5"
	patience = 10 * time.Minute
)

const configFormat = `
provider: {base_url: %q}
repository:
  commands: {install: [], setup: [], build: [], verify: ["true"]}
`

// setup is what the command line says.
type setup struct {
	factory, copilot string
	rounds           int
}

// rig is a repository, a user without credentials, and the model that both sides talk to.
type rig struct {
	setup
	dir   string
	env   []string
	model *modeltest.Server
}

func newRig(ctx context.Context, s setup) (*rig, error) {
	var factoryErr, copilotErr error
	s.factory, factoryErr = findProgram(s.factory)
	s.copilot, copilotErr = findProgram(s.copilot)
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(factoryErr, copilotErr, cacheErr); err != nil {
		return nil, fmt.Errorf("%w\nmake bench builds gh-factory, and installs the Copilot CLI if npm is on PATH", err)
	}
	dir, err := os.MkdirTemp("", "gh-factory-bench")
	if err != nil {
		return nil, err
	}
	r := &rig{setup: s, dir: dir, model: modeltest.Start(fake.Script{})}
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "GIT_CONFIG_NOSYSTEM=1",
		"COPILOT_CLI_PATH=" + s.copilot, "COPILOT_PKG_CACHE_HOME=" + filepath.Join(cache, "copilot"),
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_DISABLE_LOGIN_SHELL_ENV=1",
		"COPILOT_PROVIDER_BASE_URL=" + r.model.ProviderURL(), "COPILOT_MODEL=" + anyModel,
	}
	if err := r.populate(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (r *rig) populate(ctx context.Context) error {
	return r.commit(ctx, map[string]string{
		"repo/README.md":                      "# Benchmark\n",
		"home/.gitconfig":                     "[user]\nname = Bench\nemail = bench@example.com\n",
		"home/.config/gh-factory/config.yaml": fmt.Sprintf(configFormat, r.model.ProviderURL()),
	})
}

// commit writes the files, and commits those of the repository.
func (r *rig) commit(ctx context.Context, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(r.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	_, err := r.output(ctx, "sh", "-c", "git init && git add --all && git commit --message Start")
	return err
}

func (r *rig) close() {
	r.model.Close()
	os.RemoveAll(r.dir)
}

// hear returns the requests that the model gets, under a script, during work.
func (r *rig) hear(scriptText string, work func() error) ([]modeltest.Request, error) {
	script, err := fake.ParseScript("the benchmark's script", []byte(scriptText))
	if err != nil {
		return nil, err
	}
	r.model.SetScript(script)
	before := len(r.model.Requests())
	err = work()
	return r.model.Requests()[before:], err
}

func runArguments(more ...string) []string {
	return append([]string{"run", "--runtime", "copilot", "--title", "Add a file", "--description", "Any file.", "--json"}, more...)
}

func (r *rig) run(ctx context.Context, more ...string) error {
	printed, err := r.output(ctx, r.factory, runArguments(more...)...)
	return cmp.Or(err, checkRun(printed))
}

// checkRun refuses a run that left out any of the work.
func checkRun(printed []byte) error {
	var run record.Run
	if json.Unmarshal(printed, &run) != nil || run.State != record.Done || run.Verification != record.Verified || run.Sandbox.Mode == "none" {
		return fmt.Errorf("the run was not done, verified and sandboxed:\n%s", printed)
	}
	return nil
}

// prompt starts one `copilot -p` that has a read-only role's three tools.
func (r *rig) prompt(ctx context.Context, role string) error {
	_, err := r.output(ctx, r.copilot, "-p", promptFor(role),
		"--silent", "--disable-builtin-mcps", "--no-custom-instructions", "--available-tools", "glob", "grep", "view")
	return err
}

func promptFor(role string) string { return "You are the " + role + " in gh-factory. Add a file." }

func (r *rig) output(ctx context.Context, program string, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	_, err := r.costOf(ctx, nil, &stdout, program, args...)
	return stdout.Bytes(), err
}

// cost is what one process took, with its children.
type cost struct {
	wall, cpu time.Duration
	// peakBytes is that of the largest process. Linux counts the one that started it too, so the benchmark has to stay small.
	peakBytes int64
}

func (r *rig) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = filepath.Join(r.dir, "repo"), r.env, time.Second
	return cmd
}

func (r *rig) costOf(ctx context.Context, stdin io.Reader, stdout *bytes.Buffer, program string, args ...string) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stdout.Reset()
	cmd, stderr := r.command(ctx, program, args...), &bytes.Buffer{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", program, err, stderr)
	}
	return cost{time.Since(started), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakBytes(cmd.ProcessState)}, nil
}
