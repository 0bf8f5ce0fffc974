package ecosystem

import (
	"io/fs"
	"testing"
	"testing/fstest"
)

// A lock file is anyone's text, and must name nothing outside the store.
func FuzzPinned(f *testing.F) {
	f.Add("example.test/A v1.0.0/go.mod h1:x=\r\n../x v1 h1:y\nx.test/y ../../z h1:z\n")
	f.Add("[[package]]\nname = '../a'\nversion = '1'\n")
	store := fstest.MapFS{"registry/a-1.crate": {}}
	f.Fuzz(func(t *testing.T, lock string) {
		for name, kind := range All().Sandbox.UserStores {
			for _, pinned := range kind.Pinned([]byte(lock), store) {
				if pinned.Genuine() && !fs.ValidPath(pinned.Files[0]) {
					t.Errorf("%s names %q", name, pinned.Files)
				}
			}
		}
	})
}
