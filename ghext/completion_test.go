package ghext

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestRunsAreOfferedOnlyWhereOneIsTaken(t *testing.T) {
	data := t.TempDir()
	if err := os.CopyFS(filepath.Join(data, "runs"), os.DirFS("../cmd/gh-factory/testdata/stored/1/runs")); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]bool{
		"ask": true, "clean last": true, "ask last": false, "view last": false, "verify last": false, "findings dismiss last": false,
	} {
		var out strings.Builder
		root := new(app).rootCommand(Build{})
		root.SetOut(&out)
		root.SetErr(io.Discard)
		root.SetArgs(append(strings.Fields(cobra.ShellCompRequestCmd+" "+line), "--data-dir", data, ""))
		if err := root.Execute(); err != nil || strings.HasPrefix(out.String(), "last\t") != want {
			t.Errorf("%s: offered %q, with the error %v", line, &out, err)
		}
	}
}
