package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/process"
)

// runScript is the stock answers, except that triage calls for the one optional role.
const runScript = `
triage:
  - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, needs_research: true, summary: Add a file.}
`

const configFormat = `
provider: {base_url: %q}
repository:
  commands: {install: [], setup: [], build: [], verify: ["true"]}
`

func roles() []string {
	return []string{"triage", "refiner", "researcher", "planner", "implementer", "tester", "reviewer"}
}

// rig is a repository, a user without credentials, and the model that both sides talk to.
type rig struct {
	factory, copilot string
	dir              string
	env              []string
	model            *modeltest.Server
	// sandbox is the mode that the last run recorded.
	sandbox string
}

func newRig(ctx context.Context, factory, copilot string) (*rig, error) {
	factory, factoryErr := findProgram(factory)
	copilot, copilotErr := findProgram(copilot)
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(factoryErr, copilotErr, cacheErr); err != nil {
		return nil, fmt.Errorf("%w\nmake bench builds gh-factory, and installs the Copilot CLI if npm is on PATH", err)
	}
	dir, err := os.MkdirTemp("", "gh-factory-bench")
	if err != nil {
		return nil, err
	}
	r := &rig{factory: factory, copilot: copilot, dir: dir, model: modeltest.Start(fake.Script{})}
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "GIT_CONFIG_NOSYSTEM=1",
		"COPILOT_CLI_PATH=" + copilot, "COPILOT_PKG_CACHE_HOME=" + filepath.Join(cache, "copilot"),
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_DISABLE_LOGIN_SHELL_ENV=1",
		"COPILOT_PROVIDER_BASE_URL=" + r.model.ProviderURL(), "COPILOT_MODEL=gpt-5.5",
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

// timeRun times a whole run, and refuses one that left out any of the work.
func (r *rig) timeRun(ctx context.Context) (time.Duration, error) {
	var printed []byte
	elapsed, err := r.timeRoles(runScript, func() (err error) {
		printed, err = r.output(ctx, r.factory, "run", "--runtime", "copilot", "--title", "Add a file", "--description", "Any file.", "--json")
		return err
	})
	if err != nil {
		return 0, err
	}
	var run record.Run
	if err := json.Unmarshal(printed, &run); err != nil {
		return 0, fmt.Errorf("read the run's record: %w", err)
	}
	r.sandbox = run.Sandbox.Mode
	if run.State != record.Done || run.Verification != record.Verified || r.sandbox == "none" {
		return 0, fmt.Errorf("the run was not done, verified and sandboxed:\n%s", printed)
	}
	return elapsed, nil
}

// timePrompts times the least that a process for each role can do: get one reply, and call no tool.
func (r *rig) timePrompts(ctx context.Context) (time.Duration, error) {
	var script strings.Builder
	for _, role := range roles() {
		fmt.Fprintf(&script, "%s: [say: {text: Done.}]\n", role)
	}
	return r.timeRoles(script.String(), func() error {
		for _, role := range roles() {
			if _, err := r.output(ctx, r.copilot, "-p", "You are the "+role+" in gh-factory. Add a file.",
				"--silent", "--disable-builtin-mcps", "--no-custom-instructions", "--available-tools", "glob", "grep", "view"); err != nil {
				return err
			}
		}
		return nil
	})
}

// timeRoles times work, during which every role must reach the model, in order.
func (r *rig) timeRoles(scriptText string, work func() error) (time.Duration, error) {
	script, err := fake.ParseScript("the benchmark's script", []byte(scriptText))
	if err != nil {
		return 0, err
	}
	r.model.SetScript(script)
	before, started := len(r.model.Requests()), time.Now()
	if err := work(); err != nil {
		return 0, err
	}
	elapsed := time.Since(started)
	var heard []string
	for _, request := range r.model.Requests()[before:] {
		heard = append(heard, request.Role)
	}
	if heard = slices.Compact(heard); !slices.Equal(heard, roles()) {
		return 0, fmt.Errorf("the model heard from %q, not from %q", heard, roles())
	}
	return elapsed, nil
}

func (r *rig) output(ctx context.Context, program string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	result, err := process.Run(ctx, process.Command{
		Path: program, Args: args, Dir: filepath.Join(r.dir, "repo"), Env: r.env,
		Stdout: &stdout, Stderr: &stderr, Timeout: 2 * time.Minute,
	})
	if err == nil && !result.OK() {
		err = fmt.Errorf("%s exited with %d after %s:\n%s", program, result.ExitCode, result.Duration, &stderr)
	}
	return stdout.Bytes(), err
}
