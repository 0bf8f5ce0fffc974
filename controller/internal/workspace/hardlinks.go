package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/otiai10/copy"
)

// CopyHardLinks gives each file of the work tree that also has another name a content of its own. Nothing may be running there.
func (w *Workspace) CopyHardLinks() error {
	return withFoldersUnlocked(w.Dir, func() error {
		return filepath.WalkDir(w.Dir, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			if info, err := entry.Info(); err != nil || linksTo(info) < 2 {
				return err
			}
			own := filepath.Join(filepath.Dir(file), ".factory-"+rand.Text())
			if err := copy.Copy(file, own, copy.Options{PreserveTimes: true}); err != nil {
				return errors.Join(err, os.RemoveAll(own))
			}
			return os.Rename(own, file)
		})
	})
}
