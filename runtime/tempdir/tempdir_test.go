package tempdir

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSweepRemovesOnlyWhatADeadProcessLeft(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	must := func(dir *Dir, err error) *Dir {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	foreign := filepath.Join(os.TempDir(), prefix+"someone-else")
	live, dead := must(New("same")), must(New("same"))
	if err := os.Mkdir(foreign, 0o700); err != nil {
		t.Fatal(err)
	}
	_ = dead.lock.Close() // As the system does when a process dies.
	next := must(New("same"))
	if err := next.Remove(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{live.Path: true, foreign: true, dead.Path: false, next.Path: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: got %v, want it to exist: %v", path, err, want)
		}
	}
	_ = live.Remove()
}
