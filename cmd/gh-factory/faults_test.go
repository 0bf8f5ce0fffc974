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

const buildTags = "faults"

// TestFaults kills a run at each of its points and GitHub writes, which an undisturbed run counts first.
func TestFaults(t *testing.T) {
	shared := t.TempDir()
	run := func(name string, scripts map[string]string) bool {
		return t.Run(name, func(t *testing.T) {
			t.Logf("%d scripts", len(scripts))
			testscript.Run(t, testscript.Params{Dir: withFrame(t, scripts), Cmds: commands(), Setup: func(env *testscript.Env) error {
				env.Setenv("SHARED", shared)
				return setUp(env)
			}})
		})
	}
	if !run("undisturbed", map[string]string{"fake": fragment(t, "undisturbed")}) {
		return
	}
	points, pointsErr := os.ReadFile(filepath.Join(shared, "points"))
	requests, err := os.ReadFile(filepath.Join(shared, "requests.txt"))
	if pointsErr != nil || err != nil {
		t.Fatal(pointsErr, err)
	}
	commits, writes, onCopilot := map[string]string{}, map[string]string{}, map[string]string{}
	for i := range points {
		script := fmt.Sprintf("env KILL_AT=%d\n%s", i+1, fragment(t, "at-point"))
		commits[fmt.Sprintf("%03d", i+1)] = script
		// An odd step meets both sides of a commit.
		if i%17 == 16 {
			onCopilot[fmt.Sprintf("%03d", i+1)] = "model signed-in $WORK/work.yaml\nenv WITH=--runtime=copilot\n" + script + fragment(t, "spend")
		}
	}
	for name, kind := range map[string][2]string{"push": {"POST", "git-receive-pack$"}, "post": {"POST", "^/repos/"}, "patch": {"PATCH", "^/repos/"}} {
		count := 0
		for _, request := range regexp.MustCompile(`(?m)^`+kind[0]+` (\S+)`).FindAllSubmatch(requests, -1) {
			if !regexp.MustCompile(kind[1]).Match(request[1]) {
				continue
			}
			for side, after := range map[string]bool{"before": false, "after": true} {
				writes[fmt.Sprintf("%s-%d-%s", name, count+1, side)] = fmt.Sprintf(
					`github fault '{"Method": %q, "Path": %q, "Skip": %d, "Kind": "hang", "After": %t}'`+"\n%s", kind[0], kind[1], count, after, fragment(t, "at-write"))
			}
			count++
		}
		if count == 0 {
			t.Errorf("the run made no %s", name)
		}
	}
	run("commits", commits)
	run("writes", writes)
	run("copilot", onCopilot)
}

// TestFaultScripts has those in which something is killed, cancelled, out of order or out of room.
func TestFaultScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/faults", Setup: setUp, Cmds: commands(), RequireUniqueNames: true})
}

func frame(t *testing.T) *txtar.Archive {
	archive, err := txtar.ParseFile("testdata/faults/sweep.txt")
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func fragment(t *testing.T, name string) string {
	files := frame(t).Files
	return string(files[slices.IndexFunc(files, func(file txtar.File) bool { return file.Name == name })].Data)
}

// withFrame writes each script between the set-up and the assertions that all share.
func withFrame(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		archive := frame(t)
		archive.Comment = slices.Concat(archive.Comment, []byte(script+fragment(t, "afterwards")))
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
