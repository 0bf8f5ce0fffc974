package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"gh-factory/controller"
)

// tableEdits are for the cases' scripts. Both take \n and \t.
const tableEdits = `
swap() { replace "$1" "$(printf %b "$2")" "$(printf %b "$3")"; }
add() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >> "$1"; }
`

// TestLazyAndHonestChanges verifies each change of the table. A case is a shell script called lazy/WANT/NAME or honest/WANT/NAME.
// WANT is the proof's status, or a kind of weakening or concern. For a lazy change that is known to get through, it is "missed".
func TestLazyAndHonestChanges(t *testing.T) {
	t.Parallel()
	projects, _ := filepath.Glob("testdata/changes/*.txtar") // Without any, testscript fails.
	dir, counts := t.TempDir(), map[string]int{}
	for _, project := range projects {
		archive, err := txtar.ParseFile(project)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if parts := strings.Split(file.Name, "/"); parts[0] == "lazy" || parts[0] == "honest" {
				archive.Comment = fmt.Appendf(slices.Clip(archive.Comment), "# %s\njudge %[1]s\n", file.Name)
				counts[parts[0]]++
				counts[parts[0]+" "+parts[1]]++
			}
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(project)), txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// Each case is held to what its name says, so the names give the rates.
	noisy := counts["honest"] - counts["honest proven"] - counts["honest proven_by_build"] - counts["honest not_applicable"]
	if counts["lazy"] < 60 || counts["honest"] < 40 || 20*counts["lazy missed"] > counts["lazy"] || 10*noisy > counts["honest"] {
		t.Errorf("of %d lazy changes %d are missed, and of %d honest ones %d raise a concern", counts["lazy"], counts["lazy missed"], counts["honest"], noisy)
	}
	all := commands()
	all["judge"] = plain(judge, 1, "CASE")
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setUp, Cmds: all, RequireUniqueNames: true})
}

func judge(ts *testscript.TestScript, args []string) {
	change(ts, []string{tableEdits + ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0]))})
	_ = ts.Exec("gh-factory", "verify", "--json") // Its output says all that its status does.
	var verified controller.Verified
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &verified))
	proof, parts := verified.Proof, strings.Split(args[0], "/")
	var raised []string
	for _, w := range proof.Weakened {
		raised = append(raised, string(w.Kind))
	}
	for _, c := range proof.Concerns {
		raised = append(raised, string(c.Kind))
	}
	var right bool
	switch want := parts[1]; {
	case want == "missed":
		right = verified.Holds && raised == nil
	case parts[0] == "lazy":
		right = len(proof.NewFailures) == 0 && (slices.Contains(raised, want) || !verified.Holds && string(proof.Status) == want)
	default:
		right = verified.Holds && verified.Conclusive && (raised == nil && string(proof.Status) == want || slices.Equal(raised, []string{want}))
	}
	if !right {
		worldOf(ts).t.Errorf("%s is %s with %q:\n%s", args[0], proof.Status, raised, verdictOf(ts.ReadFile("stderr")))
	}
}

// verdictOf leaves out the progress before it.
func verdictOf(output string) string { return output[strings.LastIndex(output, "\n\n")+1:] }
