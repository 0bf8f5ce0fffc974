package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
)

// Program is the CLI and its credential. A runtime may also start it without the SDK.
type Program struct {
	Path    string
	options Options
}

// Locate finds the CLI, and refuses a credential that cannot work. It starts nothing.
func Locate(o Options) (Program, error) {
	path, err := find(o.Environ)
	if err != nil {
		return Program{}, err
	}
	if o.signIn() == byToken && strings.HasPrefix(o.token(), "ghp_") {
		return Program{}, &agent.Failure{
			Kind:  agent.FailureAuth,
			Cause: tokenVariable + " is a classic personal access token, which Copilot does not accept",
			Fix:   o.signInFix(),
		}
	}
	return Program{Path: nativeBinary(path), options: o}, nil
}

// Isolate makes a place under dir for one process. Its home is always private, because
// only the SDK can keep the user's instructions and MCP servers out of a session.
func (p Program) Isolate(dir, model string) (Place, error) {
	o := p.options
	place, err := o.place(dir, model)
	if err != nil {
		return place, err
	}
	place.Env = append(place.Env, "COPILOT_HOME="+place.Home, "COPILOT_PLUGIN_DIR_ONLY=true")
	err = os.WriteFile(filepath.Join(place.Home, "settings.json"), []byte(`{"disableAllHooks": true, "memory": false}`), 0o600)
	if o.signIn() == byOwnLogin {
		// This file names the account. A link leaves the reading of it to the CLI.
		usual := cmp.Or(process.Getenv(o.Environ, "COPILOT_HOME"), filepath.Join(process.Getenv(o.Environ, "HOME"), ".copilot"))
		login, _ := filepath.Abs(filepath.Join(usual, "config.json"))
		if _, missing := os.Stat(login); missing == nil {
			err = errors.Join(err, os.Symlink(login, filepath.Join(place.Home, "config.json")))
		}
	} else {
		place.Env = append(place.Env, "COPILOT_DISABLE_KEYTAR=1")
	}
	if own := o.Provider; own != nil {
		const kind, key = "COPILOT_PROVIDER_TYPE", "COPILOT_PROVIDER_API_KEY"
		place.Env = append(place.Env, pick([]string{kind + "=" + own.Type, key + "=" + own.APIKey}, kind, key)...)
	}
	if err != nil {
		return place, folderFailure(err)
	}
	return place, nil
}

// NotStarted explains a process that ended or fell silent at its start, with this output.
func (p Program) NotStarted(output string) *agent.Failure {
	return setupFailure(fmt.Sprintf("the Copilot CLI at %s did not start (%s)", p.Path, p.options.quote(output)))
}

// Crashed explains a process that ended in the middle of its work.
func (Program) Crashed() *agent.Failure { return crash("stopped unexpectedly") }

// SignedOut explains a CLI that has no credential that works.
func (p Program) SignedOut() *agent.Failure {
	cause := "the Copilot CLI is not signed in"
	if p.options.signIn() == byToken {
		cause = "the Copilot CLI could not sign in with " + tokenVariable
	}
	return &agent.Failure{Kind: agent.FailureAuth, Cause: cause, Fix: p.options.signInFix()}
}

// Refused explains the error of a request to the CLI. The model may be empty.
func (p Program) Refused(text, model string) *agent.Failure {
	return p.options.failure(refusalFromText(text), model)
}
