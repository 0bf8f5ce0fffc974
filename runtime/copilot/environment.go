package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/github/copilot-sdk/go"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
)

const (
	tokenVariable = "COPILOT_GITHUB_TOKEN"
	hostVariable  = "COPILOT_GH_HOST"
	// standInVariable points a signed-in CLI at a stand-in for the Copilot API, on loopback only.
	standInVariable = "FACTORY_TEST_COPILOT_API"
)

// signIn is where the CLI's one credential comes from.
type signIn int

const (
	byOwnLogin signIn = iota
	byToken
	byProvider
)

func (o Options) signIn() signIn {
	switch {
	case o.Provider != nil:
		return byProvider
	case o.token() != "":
		return byToken
	default:
		return byOwnLogin
	}
}

func (o Options) token() string { return strings.TrimSpace(process.Getenv(o.Environ, tokenVariable)) }

// Place is where a CLI starts, and all of its environment.
type Place struct {
	// Work is empty. Home is private, and is not yet named in Env.
	Work, Home string
	Env        []string
}

// place makes the CLI's folders under dir. A provider's CLI will not start without a model.
func (o Options) place(dir, model string) (Place, error) {
	state, err := filepath.Abs(dir)
	if err != nil {
		return Place{}, folderFailure(err)
	}
	work, home, bin := filepath.Join(state, "work"), filepath.Join(state, "home"), filepath.Join(state, "bin")
	if err := errors.Join(
		os.MkdirAll(work, 0o700), os.MkdirAll(home, 0o700), os.MkdirAll(bin, 0o700),
		// A CLI without a credential runs `gh auth token`, so the first gh on its PATH has none to give.
		os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\nexit 1\n"), 0o700),
	); err != nil {
		return Place{}, folderFailure(err)
	}
	env := append(baseEnv(o.Environ),
		"PATH="+strings.Join(append([]string{bin}, filepath.SplitList(process.Getenv(o.Environ, "PATH"))...), string(os.PathListSeparator)),
		"COPILOT_DISABLE_LOGIN_SHELL_ENV=1",
		"GIT_CEILING_DIRECTORIES="+state,
	)
	switch o.signIn() {
	case byProvider:
		return Place{work, home, append(env, "COPILOT_OFFLINE=true",
			"COPILOT_PROVIDER_BASE_URL="+o.Provider.BaseURL, "COPILOT_MODEL="+cmp.Or(model, "unused"))}, nil
	case byToken:
		env = append(env, tokenVariable+"="+o.token())
	case byOwnLogin:
		env = append(env, pick(o.Environ, "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")...) // the way to the keychain
	}
	diverted, err := standIn(process.Getenv(o.Environ, standInVariable))
	return Place{work, home, slices.Concat(env, pick(o.Environ, hostVariable), diverted)}, err
}

func folderFailure(err error) *agent.Failure {
	return &agent.Failure{Kind: agent.FailureSetup, Cause: "cannot make the Copilot CLI's folders (" + oneLine(err.Error()) + ")", Fix: "make that place writable"}
}

// clientOptions says all that the SDK's CLI is given.
func (o Options) clientOptions(path string) (*sdk.ClientOptions, error) {
	place, err := o.place(o.StateDir, o.AnyModel)
	client := &sdk.ClientOptions{Connection: sdk.StdioConnection{Path: path}, WorkingDirectory: place.Work, Env: place.Env, LogLevel: "error"}
	if o.signIn() == byOwnLogin {
		// The login is in the keychain or in the CLI's usual home, and ModeEmpty hides both.
		client.Env = append(client.Env, pick(o.Environ, "COPILOT_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")...)
	} else {
		client.Mode, client.BaseDirectory = sdk.ModeEmpty, place.Home
	}
	return client, err
}

// baseEnv is what the CLI needs to start and to reach the network. HOME and the
// cache variables let it find the 235 MB that it unpacked on an earlier run.
func baseEnv(environ []string) []string {
	// Node would keep the CLI's compiled code in its temp folder, which is new each time. That costs a fifth of a second.
	caches := cmp.Or(process.Getenv(environ, "XDG_CACHE_HOME"), filepath.Join(process.Getenv(environ, "HOME"), ".cache"))
	compiled := filepath.Join(cmp.Or(process.Getenv(environ, "COPILOT_PKG_CACHE_HOME"), filepath.Join(caches, "copilot")), "node-compile-cache")
	return append(pick(environ,
		"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "LANG", "LC_ALL", "XDG_CACHE_HOME", "COPILOT_PKG_CACHE_HOME",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"SystemRoot", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "PATHEXT",
	), "COPILOT_AUTO_UPDATE=false", "NODE_COMPILE_CACHE="+compiled)
}

// standIn also makes the stand-in the CLI's proxy, so that no request leaves the machine.
func standIn(address string) (env []string, err error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return nil, &agent.Failure{
			Kind:  agent.FailureSetup,
			Cause: fmt.Sprintf("%s is not the URL of a loopback address", standInVariable),
			Fix:   "unset it; it is only for tests",
		}
	}
	for _, name := range []string{"COPILOT_API_URL", "COPILOT_DEBUG_GITHUB_API_URL", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"="+address)
	}
	return append(env, "NO_PROXY="+parsed.Hostname(), "no_proxy="+parsed.Hostname()), nil
}

// pick leaves out empty variables, some of which the CLI would take as values.
func pick(environ []string, names ...string) []string {
	var picked []string
	for _, name := range names {
		if value := process.Getenv(environ, name); value != "" {
			picked = append(picked, name+"="+value)
		}
	}
	return picked
}
