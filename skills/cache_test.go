package skills

import (
	"errors"
	"os"
	"testing"
)

func TestShelfComesBackAfterItIsDeleted(t *testing.T) {
	dir := t.TempDir()
	shallow := FindShelf(dir, "name")
	if err := shallow.Create(); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(FindShelf(dir, "commit", "name").Create(), os.Remove(shallow.Dir)); err != nil {
		t.Fatal(err)
	}
	full := FindShelf(dir, "commit", "name")
	if err := full.Create(); err != nil || full.Dir != shallow.Dir {
		t.Errorf("got %s, %v; want %s", full.Dir, err, shallow.Dir)
	}
}
