package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestVerdicts runs one script on a project for each test runner.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/verdicts/script.txt")
	if err != nil {
		t.Fatal(err)
	}
	projects, _ := filepath.Glob("testdata/verdicts/*.txtar") // Without any, testscript fails.
	dir := t.TempDir()
	for _, project := range projects {
		archive, err := txtar.ParseFile(project)
		if err == nil {
			archive.Comment = slices.Concat(archive.Comment, script)
			err = os.WriteFile(filepath.Join(dir, filepath.Base(project)), txtar.Format(archive), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setUp, Cmds: commands(), RequireUniqueNames: true})
}

// change commits what a shell script does on a new branch from main. The script can call the functions of $WORK/edits.sh.
func change(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("bash", "-ec", `git checkout --quiet -B change main
		replace() { OLD=$2 NEW=$3 perl -0pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/ or die "no $ENV{OLD}"' "$1"; }
		[ ! -f "$WORK/edits.sh" ] || . "$WORK/edits.sh"
		`+args[0]+`
		git add --all; git commit --quiet --message Change`))
}
