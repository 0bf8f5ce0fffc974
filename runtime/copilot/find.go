package copilot

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/process"
)

// PinnedVersion is the version of the CLI that the tests run against.
const PinnedVersion = "1.0.102"

const installFix = "install it with `npm install -g @github/copilot@" + PinnedVersion + "`, or set COPILOT_CLI_PATH"

var versionPattern = lazy.Regexp(`\d+\.\d+\.\d+(-[0-9A-Za-z]+)?`)

// find returns the absolute path of the CLI: COPILOT_CLI_PATH, or else copilot on PATH.
func find(environ []string) (string, error) {
	if named := process.Getenv(environ, "COPILOT_CLI_PATH"); named != "" {
		path, err := filepath.Abs(named)
		if err == nil {
			path, err = exec.LookPath(path)
		}
		if err != nil {
			return "", setupFailure(fmt.Sprintf("COPILOT_CLI_PATH names %s, which is not a program", named))
		}
		return path, nil
	}
	for _, dir := range filepath.SplitList(process.Getenv(environ, "PATH")) {
		// A relative entry would let the repository supply the program.
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, "copilot")); err == nil {
			return path, nil
		}
	}
	return "", setupFailure("the Copilot CLI is not on PATH")
}

// Version asks the CLI for its version, such as "1.0.102". No model is called.
func Version(ctx context.Context, environ []string) (string, error) {
	path, err := find(environ)
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	result, err := process.Run(ctx, process.Command{
		Path: nativeBinary(path), Args: []string{"--version"}, Env: baseEnv(environ),
		Stdout: &output, Stderr: &output, Timeout: time.Minute,
	})
	switch version := versionPattern().FindString(output.String()); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", setupFailure(err.Error())
	case result.TimedOut:
		return "", setupFailure(path + " --version gave no answer within a minute")
	case !result.OK() || version == "":
		return "", setupFailure(fmt.Sprintf("%s --version gave no version (exit status %d: %s)", path, result.ExitCode, oneLine(output.String())))
	default:
		return version, nil
	}
}

// nativeBinary returns the program that npm's launcher would start, which saves
// a Node process and leaves one process to stop. Any other path comes back as it is.
func nativeBinary(path string) string {
	launcher, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Base(launcher) != "npm-loader.js" {
		return path
	}
	platform := strings.NewReplacer("windows", "win32", "amd64", "x64").Replace(runtime.GOOS + "-" + runtime.GOARCH)
	// A global install nests the platform's package; a local one puts it alongside.
	for _, scope := range []string{"node_modules/@github", ".."} {
		dir := filepath.Join(filepath.Dir(launcher), scope)
		if musl, _ := filepath.Glob(filepath.Join(dir, "copilot-linuxmusl-*")); len(musl) > 0 {
			return path // only the launcher knows which C library this machine has
		}
		if binary, err := exec.LookPath(filepath.Join(dir, "copilot-"+platform, "copilot")); err == nil {
			return binary
		}
	}
	return path
}

func setupFailure(cause string) *agent.Failure {
	return &agent.Failure{Kind: agent.FailureSetup, Cause: cause, Fix: installFix}
}
