package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/runtime/tempdir"
)

// maxTempPath leaves a test room for a socket's name, whose whole path may have about 100 bytes.
const maxTempPath = 40

// privateFolders are a command's home and temp folders.
type privateFolders struct {
	home, temp string
	// short holds temp when the scratch folder's path is too long for it.
	short *tempdir.Dir
}

func (s *Sandbox) newPrivateFolders() (p privateFolders, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("create the sandbox's home and temp folders: %w", errors.Join(err, p.remove()))
		}
	}()
	if p.home, err = os.MkdirTemp(s.options.Scratch, "home-"); err != nil {
		return p, err
	}
	// Bubblewrap shows the folder as /tmp, whatever its length.
	if s.method.Mode != ModeBubblewrap && len(p.home) > maxTempPath {
		// Where /tmp cannot be written, the long path has to do.
		if p.short, _ = tempdir.NewIn(realPath("/tmp"), "tmp"); p.short != nil {
			p.temp = filepath.Join(p.short.Path, "t")
			if err := os.Mkdir(p.temp, 0o700); err != nil {
				return p, err
			}
		}
	}
	if p.temp == "" {
		if p.temp, err = os.MkdirTemp(s.options.Scratch, "tmp-"); err != nil {
			return p, err
		}
	}
	// asdf and mise take the default versions from this file.
	if versions := filepath.Join(s.host.home, ".tool-versions"); s.host.home != "" && isFile(versions) {
		if err := os.Symlink(versions, filepath.Join(p.home, ".tool-versions")); err != nil {
			return p, err
		}
	}
	if s.method.Mode == ModeSeatbelt {
		if err := placeMktemp(p.home); err != nil {
			return p, err
		}
	}
	err = writeHomeFiles(places{p.home, p.temp, s.options.Cache})
	return p, errors.Join(err, writePrivate(filepath.Join(p.home, ".config/git/config"), []byte("[safe]\n\tdirectory = *\n")))
}

func writeHomeFiles(at places) (err error) {
	for name, text := range known().HomeFiles {
		err = errors.Join(err, writePrivate(filepath.Join(at.home, name), []byte(at.expand(text, ""))))
	}
	return err
}

func (p privateFolders) remove() error {
	err := errors.Join(removeTree(p.home), removeTree(p.temp))
	if p.short != nil {
		err = errors.Join(err, p.short.Remove())
	}
	return err
}

// removeTree also removes folders that a command made read-only.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // What stays locked is reported below.
		}
		return nil
	})
	return os.RemoveAll(path)
}

func writePrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// privateToolHomes returns those that an install file belongs in. They move
// from the cache to the private home, and link back to their stores.
func (s *Sandbox) privateToolHomes() []descriptor.ToolHome {
	return slices.DeleteFunc(slices.Clone(known().ToolHomes), func(tool descriptor.ToolHome) bool {
		return !slices.ContainsFunc(s.options.InstallFiles, func(file string) bool {
			return beneath(file, filepath.Join(s.host.home, tool.Folder))
		})
	})
}

// placeInstallFiles fills a new private home for one install command. It links
// the files, so that a killed controller leaves no copy of a credential.
func (s *Sandbox) placeInstallFiles(at places) error {
	// The cache may be a copy, in another place.
	if err := writeHomeFiles(at); err != nil {
		return err
	}
	for _, file := range s.options.InstallFiles {
		if s.options.Untrusted || !beneath(file, s.host.home) {
			continue
		}
		link := filepath.Join(at.home, file[len(s.host.home):])
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.RemoveAll(link), os.Symlink(file, link)); err != nil {
			return fmt.Errorf("sandbox.install_files: %w", err)
		}
	}
	for _, tool := range s.privateToolHomes() {
		for _, name := range tool.Stores {
			store := filepath.Join(at.cache, known().Caches[tool.Variable], name)
			if err := errors.Join(s.makeInCache(store), os.Symlink(store, filepath.Join(at.home, tool.Folder, name))); err != nil {
				return fmt.Errorf("link the store in ~/%s to the cache: %w", tool.Folder, err)
			}
		}
	}
	return nil
}
