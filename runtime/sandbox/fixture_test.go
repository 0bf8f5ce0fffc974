//go:build linux || darwin

package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gh-factory/runtime/process"
	"gh-factory/runtime/testenv"
)

const secret = "made-up-7f3a"

func TestMain(m *testing.M) {
	RunHelperIfAsked()
	os.Exit(m.Run())
}

// fixture is a made-up user, with a checkout and a data folder in their home.
type fixture struct {
	Options
	t    *testing.T
	root string
	home string
	// weaken makes the sandbox act as it would on an older or stricter machine.
	weaken func(*method)
}

func newFixture(t *testing.T, mode Mode) *fixture {
	root := realPath(t.TempDir())
	home := filepath.Join(root, "the user")
	f := &fixture{t: t, root: root, home: home, Options: Options{
		Mode: mode, Workspace: home + "/data/run/workspace", Cache: home + "/data/cache", Scratch: home + "/data/run/scratch",
		Hidden: []string{home + "/data", home + "/checkout"}, Environ: []string{"HOME=" + home, "PATH=" + systemSearchPath},
	}}
	f.write(f.Workspace+"/README", "hello\n")
	return f
}

const systemSearchPath = "/usr/local/bin:/usr/bin:/bin"

// eachMode runs a test in every mode that confines commands on this system.
func eachMode(t *testing.T, test func(*testing.T, *fixture)) {
	if runtime.GOOS == "darwin" {
		// Every Mac has sandbox-exec, so nothing here skips.
		t.Run(string(ModeSeatbelt), func(t *testing.T) { test(t, newFixture(t, ModeSeatbelt)) })
		return
	}
	eachLinuxMode(t, test)
}

// eachMethod adds Landlock as it is where user namespaces are forbidden.
func eachMethod(t *testing.T, test func(*testing.T, *fixture)) {
	eachMode(t, test)
	if runtime.GOOS == "linux" {
		t.Run("landlock without namespaces", func(t *testing.T) { test(t, withoutNamespaces(t)) })
	}
}

func withoutNamespaces(t *testing.T) *fixture {
	requireMode(t, ModeLandlock)
	f := newFixture(t, ModeLandlock)
	f.weaken = func(m *method) { m.OwnNetwork, m.OwnRoot, m.Overlay = false, false, false }
	return f
}

// eachLinuxMode runs a test under bubblewrap and under Landlock.
func eachLinuxMode(t *testing.T, test func(*testing.T, *fixture)) {
	for _, mode := range []Mode{ModeBubblewrap, ModeLandlock} {
		t.Run(string(mode), func(t *testing.T) {
			requireMode(t, mode)
			test(t, newFixture(t, mode))
		})
	}
}

func requireMode(t *testing.T, mode Mode) {
	t.Helper()
	switch {
	case runtime.GOOS != "linux":
		t.Skip("this mode exists only on Linux")
	case mode == ModeBubblewrap:
		testenv.Program(t, "bwrap", "apt-get install bubblewrap")
	case landlockABI() < abiRename:
		testenv.Missing(t, "Landlock", "use Linux 5.19 or later")
	}
}

// write creates a file, which is a program if it starts like one.
func (f *fixture) write(path, content string) string {
	f.t.Helper()
	check(f.t, writePrivate(path, []byte(content)))
	if strings.HasPrefix(content, "#!") {
		check(f.t, os.Chmod(path, 0o700))
	}
	return path
}

func (f *fixture) setenv(entries ...string) { f.Environ = append(f.Environ, entries...) }

func (f *fixture) open() shell {
	f.t.Helper()
	s, err := New(f.t.Context(), f.Options)
	check(f.t, err)
	f.t.Cleanup(func() { check(f.t, s.Close()) })
	if f.weaken != nil {
		f.weaken(&s.method)
	}
	return shell{s, f.t, Command{}}
}

// shell runs scripts in a sandbox and checks how they end.
type shell struct {
	*Sandbox
	t *testing.T
	// command is what each script starts from.
	command Command
}

func (s shell) install() shell {
	s.command.Install = true
	return s
}

func (s shell) on(layer *Layer) shell {
	s.command.Layer = layer
	return s
}

func (s shell) run(script string) (process.Result, string) {
	s.t.Helper()
	var output strings.Builder
	s.command.Script, s.command.Timeout, s.command.Output = script, 3*time.Minute, &output
	result, err := s.Run(s.t.Context(), s.command)
	check(s.t, err)
	return result, output.String()
}

func (s shell) succeeds(script string) string {
	s.t.Helper()
	result, output := s.run(script)
	if !result.OK() {
		s.t.Errorf("%s\nended with %+v:\n%s", script, result, output)
	}
	return output
}

func (s shell) prints(script, want string) {
	s.t.Helper()
	if got := strings.TrimSpace(s.succeeds(script)); got != want {
		s.t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func (s shell) fails(script string) string {
	s.t.Helper()
	result, output := s.run(script)
	if result.OK() {
		s.t.Errorf("%s\nsucceeded:\n%s", script, output)
	}
	return output
}

func (s shell) findsNoSecret(script string) {
	s.t.Helper()
	if _, output := s.run(script); strings.Contains(output, secret) {
		s.t.Errorf("%s\nfound the secret:\n%s", script, output)
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
