//go:build faults

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestFaults kills a run at each of its commits and GitHub writes.
func TestFaults(t *testing.T) {
	s := newSweep(t, "sweep.txt")
	commits, onCopilot := s.atEachPoint(), map[string]string{}
	for point := 17; point <= len(commits); point += 17 { // An odd step meets both sides of a commit.
		name := pointName(point)
		onCopilot[name] = "model signed-in $WORK/work.yaml\nenv WITH=--runtime=copilot\n" + commits[name] + s.fragment("spend")
	}
	onAPI := map[string]string{}
	for point := 5; point <= len(commits); point += 7 {
		name := pointName(point)
		onAPI[name] = "model vendors anthropic openai\nmodel script $WORK/work.yaml\nenv WITH=--runtime=api\n" + commits[name] + s.fragment("priced")
	}
	s.run("commits", commits)
	s.run("writes", s.atEachWrite())
	s.run("copilot", onCopilot)
	s.run("api", onAPI)
}

// TestFaultsInProject kills a project at each commit of its own record and of its tasks'.
func TestFaultsInProject(t *testing.T) {
	s := newSweep(t, "sweep-project.txt")
	s.run("commits", s.atEachPoint())
}

// TestFaultsInRevision kills the revision of a fork's pull request at each of its writes.
func TestFaultsInRevision(t *testing.T) {
	s := newSweep(t, "sweep-revision.txt")
	writes := s.atEachWrite()
	for side, after := range map[string]bool{"before": false, "after": true} {
		writes["resolve-"+side] = fmt.Sprintf(`github fault '{"Body": "resolveReviewThread", "Kind": "hang", "After": %t}'`+"\n%s", after, s.fragment("at-write"))
	}
	s.run("writes", writes)
}

func TestFaultSequences(t *testing.T) { playSequences(t, 40) }

// TestFaultScripts has those in which something is killed, cancelled, out of order or out of room.
func TestFaultScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/faults", Setup: setUp, Cmds: commands(), RequireUniqueNames: true})
}

// sweep makes scripts from a frame in testdata/faults: its set-up, one of its sections, and the section afterwards.
type sweep struct {
	t     *testing.T
	frame *txtar.Archive
	// shared is where the undisturbed run leaves what it counted.
	shared string
}

// newSweep begins with the undisturbed run.
func newSweep(t *testing.T, file string) sweep {
	frame, err := txtar.ParseFile("testdata/faults/" + file)
	if err != nil {
		t.Fatal(err)
	}
	s := sweep{t, frame, t.TempDir()}
	if !s.run("undisturbed", map[string]string{"fake": s.fragment("undisturbed")}) {
		t.FailNow()
	}
	return s
}

func (s sweep) fragment(name string) string {
	files := s.frame.Files
	return string(files[slices.IndexFunc(files, func(file txtar.File) bool { return file.Name == name })].Data)
}

func (s sweep) counted(name string) []byte {
	content, err := os.ReadFile(filepath.Join(s.shared, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return content
}

func pointName(point int) string { return fmt.Sprintf("%03d", point) }

func (s sweep) atEachPoint() map[string]string {
	scripts := map[string]string{}
	for i := range s.counted("points") {
		scripts[pointName(i+1)] = fmt.Sprintf("env KILL_AT=%d\n%s", i+1, s.fragment("at-point"))
	}
	return scripts
}

func (s sweep) atEachWrite() map[string]string {
	writes := map[string]string{}
	requests := s.counted("requests.txt")
	for name, kind := range map[string][2]string{"push": {"POST", "git-receive-pack$"}, "post": {"POST", "^/repos/"}, "patch": {"PATCH", "^/repos/"}} {
		count := 0
		for _, request := range regexp.MustCompile(`(?m)^`+kind[0]+` (\S+)`).FindAllSubmatch(requests, -1) {
			if !regexp.MustCompile(kind[1]).Match(request[1]) {
				continue
			}
			for side, after := range map[string]bool{"before": false, "after": true} {
				writes[fmt.Sprintf("%s-%d-%s", name, count+1, side)] = fmt.Sprintf(
					`github fault '{"Method": %q, "Path": %q, "Skip": %d, "Kind": "hang", "After": %t}'`+"\n%s", kind[0], kind[1], count, after, s.fragment("at-write"))
			}
			count++
		}
		if count == 0 {
			s.t.Errorf("the run made no %s", name)
		}
	}
	return writes
}

func (s sweep) run(name string, scripts map[string]string) (passed bool) {
	return s.t.Run(name, func(t *testing.T) {
		t.Logf("%d scripts", len(scripts))
		dir := t.TempDir()
		for name, script := range scripts {
			archive := txtar.Archive{Comment: slices.Concat(s.frame.Comment, []byte(script+s.fragment("afterwards"))), Files: s.frame.Files}
			if err := os.WriteFile(filepath.Join(dir, name+".txtar"), txtar.Format(&archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		testscript.Run(t, testscript.Params{Dir: dir, Cmds: commands(), Setup: func(env *testscript.Env) error {
			env.Setenv("SHARED", s.shared)
			return setUp(env)
		}})
	})
}
