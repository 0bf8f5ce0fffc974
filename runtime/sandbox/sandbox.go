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
	"slices"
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
	// Cache holds package stores and outlives the run. Commands without a Layer write to it. New creates it.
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
	// Untrusted keeps InstallEnv and InstallFiles from install commands too.
	Untrusted bool
	// Environ is the host's environment.
	Environ []string
	// AllowHosts are all that commands with the network may reach, in the forms that allowlist.Parse accepts. Nil allows any.
	AllowHosts []string
	Limits     Limits
	// UserCaches lets the cache start from the user's own, of which commands get only what they can name by its hash.
	UserCaches bool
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
	// Layer takes the command's writes to the cache. With nil, later runs share them.
	Layer *Layer
	// GitPaths, unless nil, take the place of the sandbox's.
	GitPaths []string
	// Offline withholds the network, but not the settings that come with it.
	Offline bool
	// AnyHost has the network go through the proxy, which then refuses nothing.
	AnyHost bool
	// Reached is told the entries of AllowHosts that the command needed, if it had a proxy.
	Reached func(hosts []string)
	// Notice is told of each refused host and passed limit, as Output is.
	Notice func(sentence string)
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
	// cgroups is nil where limits are only watched.
	cgroups *cgroups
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
	// Overlay is whether a layer can be mounted over the cache. Otherwise it is a copy.
	Overlay bool
}

func (m method) cgroups() *cgroups {
	if m.Mode == ModeNone {
		return nil
	}
	return findCgroups()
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
		// A cgroup that can be made may still refuse a process.
		for _, s.cgroups = range slices.Compact([]*cgroups{s.method.cgroups(), nil}) {
			if failures[s.method.Mode] = s.start(ctx); failures[s.method.Mode] == nil {
				return s, nil
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
	}
	return nil, unavailable(failures)
}

func (s *Sandbox) start(ctx context.Context) (err error) {
	if s.private, err = s.newPrivateFolders(); err != nil {
		return err
	}
	var output strings.Builder
	probe := Command{Script: ":", Timeout: probeTimeout, Output: &output}
	if s.method.Overlay {
		// An overlay that cannot work on this disk may be mounted all the same, but read-only.
		probe.Script, probe.Options, probe.Layer = `test -w "$CACHE"`, map[string]string{"CACHE": s.options.Cache}, s.Layer("probe", nil)
	}
	result, err := s.Run(ctx, probe)
	// That also takes the layers of a killed process.
	err = errors.Join(err, removeTree(s.layersDir()))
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
	}
	j, err := s.newJob(c, private)
	defer func() { err = errors.Join(err, j.close()) }()
	if err != nil {
		return process.Result{ExitCode: -1}, err
	}
	output := &mentions{to: c.Output, files: s.openParentSettings(j.Policy)}
	result, err = s.launch(ctx, j, output, c.Timeout)
	if err = j.report(c, err); err != nil || result.OK() {
		return result, err
	}
	output.explain()
	if c.Install {
		for _, name := range j.withheld {
			fmt.Fprintf(c.Output, "sandbox: the credential in %s was left out; if install needs it, add %[1]s to sandbox.install_env\n", name)
		}
	}
	return result, nil
}

// report tells of refused hosts and of a passed limit, which is the command's failure and not the sandbox's.
func (j *job) report(c Command, ended error) error {
	var needed, notices []string
	if j.proxy != nil {
		if needed, notices = j.proxy.Finish(); c.Reached != nil {
			c.Reached(needed)
		}
	}
	if over, passed := errors.AsType[overLimit](ended); passed {
		notices, ended = append(notices, over.Error()), nil
	}
	for _, notice := range notices {
		if fmt.Fprintln(c.Output, "\nsandbox:", notice); c.Notice != nil {
			c.Notice(notice)
		}
	}
	return ended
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

// Close removes the layers, and the private home and temp folders. The cache stays.
func (s *Sandbox) Close() error { return errors.Join(s.private.remove(), removeTree(s.layersDir())) }
