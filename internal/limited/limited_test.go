package limited

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReadFileStopsOneBytePastTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("abcd"), 0o600); err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int]string{1: "ab", 4: "abcd"} {
		if got, err := ReadFile(path, limit); string(got) != want || err != nil {
			t.Errorf("with the limit %d: got %q, %v", limit, got, err)
		}
	}
}
