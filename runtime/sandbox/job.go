package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/runtime/allowlist"
	"gh-factory/runtime/sandbox/internal/setup"
)

// job is all that the supervisor needs to run one command. It travels on the
// supervisor's input, since any process can read another's arguments.
type job struct {
	Method  method
	Policy  policy
	Argv    []string
	Environ []string
	Dir     string
	// Temp is the host's path of the private temp folder.
	Temp    string
	Network bool
	Ports   []uint16
	Limits  Limits
	Setup   setup.Steps

	// The rest stays with the controller.
	services []service
	proxy    *allowlist.Proxy
	// written are the folders that count towards the limit on disk, the workspace first.
	written []string
	// withheld are the variables from which a credential was removed.
	withheld []string
	cleanups []func() error
}

// isolated reports whether the command has a network namespace of its own.
func (j job) isolated() bool { return j.Method.OwnNetwork && !j.Network }

// newJob returns a job that has to be closed, even after an error.
func (s *Sandbox) newJob(c Command, private privateFolders) (*job, error) {
	j := &job{
		Method: s.method, Policy: s.policy.clone(), Argv: []string{s.bash, "--norc", "-c", "--", c.Script},
		Dir: s.options.Workspace, Temp: private.temp, Network: (c.Install || s.options.Network) && !c.Offline, Limits: s.options.Limits,
		written: []string{realPath(s.options.Workspace), private.home, private.temp},
	}
	j.forward(s.services...)
	j.Policy.grant(writable, private.home)
	if c.GitPaths != nil {
		for _, path := range s.options.GitPaths {
			j.Policy.replace(hidden, path)
		}
		j.Policy.grant(readable, c.GitPaths...)
	}
	if c.Install && !s.options.Untrusted {
		j.Policy.grant(readable, s.options.InstallFiles...)
	}
	if c.Kit != "" {
		j.Policy.grant(writable, c.Kit)
		j.Policy.grant(readable, s.executable)
		j.written = append(j.written, c.Kit)
	}
	// An earlier command may have put a link in the gitfile's place.
	gitfile := filepath.Join(realPath(s.options.Workspace), ".git")
	if info, err := os.Lstat(gitfile); err == nil && info.Mode().IsRegular() {
		j.Policy.Rules[gitfile] = readable
	}
	at := places{home: private.home, temp: "/tmp"}
	if s.method.Mode != ModeBubblewrap {
		at.temp = private.temp
		j.Policy.grant(writable, at.temp)
	}
	var err error
	if at.cache, err = s.applyLayer(j, c.Layer); err == nil && c.Install {
		err = s.placeInstallFiles(at)
	}
	if err != nil {
		return j, err
	}
	variables, withheld := s.environment(c, at)
	s.moveGoModules(j, variables)
	// Lending slows go down, and upper layers find in the cache what was lent before.
	if err = s.applyAllowlist(j, c, variables); err == nil && !c.Offline && (c.Layer == nil || c.Layer.beneath == nil) {
		err = s.lendGoCache(j, variables)
	}
	if j.proxy == nil {
		j.withheld = withheld
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		j.Environ = append(j.Environ, name+"="+variables[name])
	}
	return j, err
}

func (j *job) close() (err error) {
	for _, cleanup := range j.cleanups {
		err = errors.Join(err, cleanup())
	}
	return err
}
