// Package sandbox confines every command that a repository or a model wrote.
//
// New turns the options into a policy: which paths are readable, writable or
// hidden. Run re-executes this program as a supervisor, which starts the
// command under that policy and ends all its descendants afterwards.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gh-factory/runtime/process"
)

// Mode is the mechanism that confines commands.
type Mode string

// The values of sandbox.mode. ModeAuto never resolves to ModeNone.
const (
	ModeAuto       Mode = "auto"
	ModeBubblewrap Mode = "bubblewrap"
	ModeLandlock   Mode = "landlock"
	ModeSeatbelt   Mode = "sandbox-exec"
	ModeNone       Mode = "none"
)

const (
	probeTimeout = 20 * time.Second
	// maxScriptBytes is the longest single argument that Linux passes to a program.
	maxScriptBytes = 128<<10 - 1
	// exitCannotRun is the shell's status for a command that could not be started.
	exitCannotRun = 126
)

// Options describes what commands may reach.
type Options struct {
	// Mode is ModeAuto when empty.
	Mode Mode
	// Workspace is the writable working directory. It has the same path inside.
	Workspace string
	// Cache is writable, holds package stores and outlives the run. New creates it.
	Cache string
	// Scratch holds the private home and temp folders. New creates it.
	Scratch string
	// GitPaths are readable and never writable.
	GitPaths []string
	// Hidden paths are unreadable wherever they lie. Workspace, Cache, Scratch
	// and GitPaths stay reachable beneath them.
	Hidden []string
	// ReadPaths are readable. A leading ~ is the user's home folder.
	ReadPaths []string
	// Network gives every command the network, and not only install commands.
	Network bool
	// Services are loopback ports of the host, in the forms that CheckService accepts.
	Services []string
	// Passthrough names the variables of Environ that every command sees.
	Passthrough []string
	// InstallEnv names the variables that only install commands see.
	InstallEnv []string
	// InstallFiles are seen only by install commands. One under the user's
	// home folder appears at the same place in the private one.
	InstallFiles []string
	// Environ is the host's environment.
	Environ []string
}

// Command is one script for a non-login bash with empty input.
type Command struct {
	Script string
	// Install grants the network, InstallEnv and InstallFiles.
	Install bool
	// Timeout of zero leaves the deadline to the context.
	Timeout time.Duration
	// Output receives stdout and stderr. Nil discards them.
	Output io.Writer
	// Kit is one more writable folder, whose bin comes first on PATH. Its programs may start this one.
	Kit string
	// Options are added to the end of the variables that they name.
	Options map[string]string
}

// Sandbox runs commands in one workspace. Run may be called concurrently.
type Sandbox struct {
	options    Options
	host       host
	services   []service
	policy     policy
	searchPath []string
	bash       string
	executable string
	method     method
	// private is shared by all commands but install commands.
	private privateFolders
}

// method is a mode together with what this machine offers it.
type method struct {
	Mode        Mode
	LandlockABI int
	// OwnNetwork is whether an offline command gets a network namespace.
	OwnNetwork bool
	// OwnRoot is whether a command gets a mount namespace without the hidden paths.
	OwnRoot bool
}

// New checks the options and proves, by running an empty command, that the
// mode works on this machine.
func New(ctx context.Context, o Options) (*Sandbox, error) {
	methods, err := methodsFor(o.Mode)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{host: newHost(o.Environ)}
	if s.options, err = o.checked(s.host.home); err != nil {
		return nil, err
	}
	if s.services, err = parseServices(o.Services); err != nil {
		return nil, err
	}
	if s.executable, err = os.Executable(); err != nil {
		return nil, fmt.Errorf("find this program, which supervises sandboxed commands: %w", err)
	}
	s.policy, s.searchPath = newPolicy(s.options, s.host)
	if s.bash = findProgram("bash", s.searchPath); s.bash == "" {
		return nil, errors.New("the sandbox runs commands with bash, which is not on PATH: install bash")
	}
	failures := map[Mode]error{}
	for _, s.method = range methods {
		if failures[s.method.Mode] = s.start(ctx); failures[s.method.Mode] == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, unavailable(failures)
}

func (s *Sandbox) start(ctx context.Context) (err error) {
	if s.private, err = s.newPrivateFolders(); err != nil {
		return err
	}
	var output strings.Builder
	result, err := s.Run(ctx, Command{Script: ":", Timeout: probeTimeout, Output: &output})
	if err == nil && result.TimedOut {
		err = fmt.Errorf("an empty command did not end within %s", probeTimeout)
	} else if err == nil && !result.OK() {
		err = fmt.Errorf("an empty command failed with status %d: %s", result.ExitCode, strings.TrimSpace(output.String()))
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// Run runs the command and ends everything that it started. The error is nil
// unless the sandbox itself failed or ctx ended.
func (s *Sandbox) Run(ctx context.Context, c Command) (result process.Result, err error) {
	if c.Output == nil {
		c.Output = io.Discard
	}
	if len(c.Script) > maxScriptBytes || strings.ContainsRune(c.Script, 0) {
		fmt.Fprintln(c.Output, "sandbox: a command must be shorter than 128 KiB and hold no NUL byte: put the text in a file")
		return process.Result{ExitCode: exitCannotRun}, nil
	}
	private := s.private
	if c.Install {
		if private, err = s.newPrivateFolders(); err != nil {
			return process.Result{ExitCode: -1}, err
		}
		defer func() { err = errors.Join(err, private.remove()) }()
		if err := s.placeInstallFiles(private.home); err != nil {
			return process.Result{ExitCode: -1}, err
		}
	}
	j, withheld := s.newJob(c, private)
	output := &mentions{to: c.Output, files: s.openParentSettings(j.Policy)}
	result, err = s.launch(ctx, j, output, c.Timeout)
	if err != nil || result.OK() {
		return result, err
	}
	output.explain()
	if c.Install {
		for _, name := range withheld {
			fmt.Fprintf(c.Output, "sandbox: the credential in %s was left out; if install needs it, add %[1]s to sandbox.install_env\n", name)
		}
	}
	return result, nil
}

// Find returns the path at which commands find a program of this machine, or "".
func (s *Sandbox) Find(program string) string { return findProgram(program, s.searchPath) }

// Has is like Find, and also looks among the programs that were installed in the workspace.
func (s *Sandbox) Has(program string) bool {
	return findProgram(program, append(under(s.options.Workspace, known().WorkspacePrograms), s.searchPath...)) != ""
}

// Mode returns the mode in use, which is never ModeAuto.
func (s *Sandbox) Mode() Mode { return s.method.Mode }

// Reset gives later commands new home and temp folders. No command may be running.
func (s *Sandbox) Reset() error {
	fresh, err := s.newPrivateFolders()
	if err != nil {
		return err
	}
	used := s.private
	s.private = fresh
	return used.remove()
}

// Close removes the private home and temp folders. The cache stays.
func (s *Sandbox) Close() error { return s.private.remove() }
