package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/controller/forgetest"
	"gh-factory/internal/buildflags"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/testenv"
)

// patience bounds each wait of a script. It is long because scripts share busy machines.
const patience = 2 * time.Minute

type command = func(ts *testscript.TestScript, neg bool, args []string)

// commands are described in testdata/README.md.
func commands() map[string]command {
	return map[string]command{
		"await":              plain(await, 2, "REGEXP GLOB"),
		"capture":            plain(capture, 1, "VARIABLE"),
		"change":             plain(change, 1, "SCRIPT"),
		"exits":              plain(exits, 2, "STATUS PROGRAM [ARG...]"),
		"expand":             plain(expand, 1, "FILE..."),
		"finish":             plain(finish, 2, "NAME STATUS"),
		"free-port":          plain(freePort, 1, "VARIABLE"),
		"github":             plain(github, 1, "VERB [ARG...]"),
		"kill-copilot":       plain(killCopilot, 1, "NAME"),
		"one-copilot":        plain(oneCopilot, 1, "NAME"),
		"model":              plain(model, 1, "provider|signed-in|vendors|script|list|drop|quirks|wait-hang|dump [ARG...]"),
		"needs":              plain(needs, 1, "PROGRAM [HINT]"),
		"no-node":            plain(noNode, 0, ""),
		"no-leftovers":       plain(noLeftovers, 0, ""),
		"nowhere":            plain(nowhere, 2, "TEXT PATH..."),
		"npm-registry":       plain(npmRegistry, 2, "TOKEN FOLDER..."),
		"push-as-maintainer": plain(pushAsMaintainer, 2, "BRANCH SCRIPT"),
		"widgets":            plain(widgets, 0, ""),
		"event":              plain(event, 1, "NAME[:ACTION] [JQ...]"),
		"ignored":            plain(ignored, 1, "REGEXP"),
		"job":                plain(job, 2, "PHASE STATUS"),
		"job-start":          plain(jobStart, 1, "PHASE"),
		"job-finish":         plain(jobFinish, 2, "PHASE STATUS"),
		"output":             plain(output, 2, "NAME REGEXP"),
		"tamper":             plain(tamper, 1, "SCRIPT"),
		"workflow":           plain(workflow, 1, "STATE"),
		"workflow-commands":  plain(workflowCommands, 1, "FILE"),
		"repo":               plain(repo, 1, "FOLDER"),
		"signal":             plain(sendSignal, 2, "NAME INT|TERM|HUP|KILL"),
		"site":               plain(site, 2, "VARIABLE FOLDER"),
		"start":              plain(start, 2, "NAME PROGRAM [ARG...]"),
		"use-host-go":        plain(useHostGo, 0, ""),
		"warm-go-cache":      plain(warmGoCache, 0, ""),
	}
}

// TestMain builds the binary once, and puts it first on PATH.
func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "gh-factory-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", slices.Concat([]string{"build"}, buildflags.Own(), []string{"-ldflags", "-s -w -X main.version=v0.0.0-test", "-o", bin, "."})...)
	if output, err := build.CombinedOutput(); err != nil {
		log.Panicf("go build: %v\n%s", err, output)
	}
	os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.Run()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: commands(), RequireUniqueNames: true})
}

// world is what the commands of one script share.
type world struct {
	t       testing.TB
	model   *modeltest.Server
	github  *forgetest.Server
	started map[string]*background
	// workflowRun is the id of the latest event's.
	workflowRun int64
	// seen holds the descendants that started programs had when they were signalled.
	seen []processEntry
	// tab is the browser's, once it has started.
	tab context.Context
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

// failOnRace reads the detector's reports from files, as a script may expect the binary to fail, or kill it.
func failOnRace(env *testscript.Env, t testing.TB) {
	prefix := filepath.Join(t.TempDir(), "race")
	env.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+prefix)
	env.Defer(func() {
		reports, _ := filepath.Glob(prefix + ".*")
		for _, name := range reports {
			report, _ := os.ReadFile(name)
			t.Errorf("%s", report)
		}
	})
}

// setUp gives a script a user of its own, who can reach nothing but loopback.
func setUp(env *testscript.Env) error {
	w := &world{t: env.T().(testing.TB), model: modeltest.Start(fake.Script{}), started: map[string]*background{}}
	env.Values[worldKey{}] = w
	env.Defer(w.model.Close)

	root, rootErr := filepath.Abs("../..")
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(rootErr, cacheErr); err != nil {
		return err
	}
	env.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars,
		"ROOT="+root,
		"HOME="+home,
		"XDG_CONFIG_HOME="+home+"/.config",
		"XDG_DATA_HOME="+home+"/.local/share",
		"XDG_STATE_HOME="+home+"/.local/state",
		"XDG_CACHE_HOME="+home+"/.cache",
		"DATA="+home+"/.local/share/gh-factory",
		"USER_CONFIG="+home+"/.config/gh-factory/config.yaml",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
		"GH_TELEMETRY=false", "GH_NO_UPDATE_NOTIFIER=1", "GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
		"GH_EXTENSION=1", // As gh sets it for an extension.
		"GOTOOLCHAIN=local",
		"COPILOT_CLI_PATH="+cmp.Or(os.Getenv("COPILOT_CLI_PATH"), root+"/.tools/copilot/node_modules/.bin/copilot"),
		"COPILOT_PKG_CACHE_HOME="+filepath.Join(cache, "copilot"),
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		"FACTORY_TEST_COPILOT_API="+w.model.URL,
		"MODEL_URL="+w.model.ProviderURL(),
	)
	if slices.Contains(buildflags.Own(), "-race=true") {
		failOnRace(env, w.t)
	}
	// As a proxy, the model server refuses every request and records it.
	for name, value := range map[string]string{"http_proxy": w.model.URL, "https_proxy": w.model.URL, "no_proxy": "127.0.0.1,localhost,::1"} {
		env.Setenv(name, value)
		env.Setenv(strings.ToUpper(name), value)
	}
	// Version managers keep their toolchains in the real home folder.
	for _, name := range strings.Fields("PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR RUSTUP_HOME DEVELOPER_DIR") {
		if value := os.Getenv(name); value != "" {
			env.Setenv(name, value)
		}
	}
	return appendFile(home+"/.gitconfig", "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
}

// plain makes a command that cannot be negated and takes at least minArgs arguments.
func plain(run func(ts *testscript.TestScript, args []string), minArgs int, usage string) command {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < minArgs {
			ts.Fatalf("this command takes no ! and these arguments: %s", cmp.Or(usage, "none"))
		}
		run(ts, args)
	}
}

func needs(ts *testscript.TestScript, args []string) {
	t := worldOf(ts).t
	switch args[0] {
	case "copilot":
		testenv.Copilot(t)
	case "mcp-server":
		ts.Setenv("MCP_SERVER", testenv.MCPServer(t))
	default:
		testenv.Program(t, args[0], cmp.Or(strings.Join(args[1:], " "), "install it and put it on PATH"))
	}
}

// noNode leaves on PATH only links to the system's other programs.
func noNode(ts *testscript.TestScript, _ []string) {
	bin := filepath.Join(ts.Getenv("WORK"), "bin-without-node")
	ts.Check(os.Mkdir(bin, 0o777))
	for name := range strings.FieldsSeq("gh-factory git bwrap sandbox-exec bash sh env grep cat ls ps sleep") {
		if path, err := exec.LookPath(name); err == nil {
			ts.Check(os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	ts.Setenv("PATH", bin)
	ts.Setenv("COPILOT_CLI_PATH", "")
}

// eventually polls until unmet returns "", and fails with its last answer after the time limit.
func eventually(ts *testscript.TestScript, limit time.Duration, unmet func() string) {
	for deadline := time.Now().Add(limit); ; time.Sleep(50 * time.Millisecond) {
		problem := unmet()
		if problem == "" {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("after %s: %s", limit, problem)
		}
	}
}

func appendFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, text)
	return errors.Join(err, file.Close())
}
