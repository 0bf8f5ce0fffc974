package sandbox

import (
	"os"
	"path/filepath"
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
}

// isolated reports whether the command has a network namespace of its own.
func (j job) isolated() bool { return j.Method.OwnNetwork && !j.Network }

// newJob also returns the variables from which a credential was removed.
func (s *Sandbox) newJob(c Command, private privateFolders) (j job, withheld []string) {
	j = job{
		Method: s.method, Policy: s.policy.clone(), Argv: []string{s.bash, "--norc", "-c", "--", c.Script},
		Dir: s.options.Workspace, Temp: private.temp, Network: c.Install || s.options.Network,
	}
	for _, service := range s.services {
		j.Ports = append(j.Ports, service.port)
	}
	j.Policy.grant(writable, private.home)
	if c.Install {
		j.Policy.grant(readable, s.options.InstallFiles...)
	}
	if c.Kit != "" {
		j.Policy.grant(writable, c.Kit)
		j.Policy.grant(readable, s.executable)
	}
	// An earlier command may have put a link in the gitfile's place.
	gitfile := filepath.Join(realPath(s.options.Workspace), ".git")
	if info, err := os.Lstat(gitfile); err == nil && info.Mode().IsRegular() {
		j.Policy.Rules[gitfile] = readable
	}
	temp := "/tmp"
	if s.method.Mode != ModeBubblewrap {
		temp = private.temp
		j.Policy.grant(writable, temp)
	}
	j.Environ, withheld = s.environment(c, private.home, temp)
	return j, withheld
}
