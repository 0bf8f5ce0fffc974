package toolbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	maxSymlinks  = 40
	maxPathBytes = 4096
)

// resolve turns a model's path into a slash path below the root with no symlink
// in it; the file need not exist. os.Root is what confines access. Following
// links here as well shows whether they lead into .git, which is inside the root.
func (t *Toolbox) resolve(name string) (string, error) {
	if len(name) > maxPathBytes {
		return "", fmt.Errorf("the path is over the limit of %d bytes", maxPathBytes)
	}
	outside := fmt.Errorf("%s is outside the repository: use a path relative to its root", name)
	relative, inside := t.relative(name)
	if !inside {
		return "", outside
	}
	resolved, pending, links := ".", strings.Split(relative, "/"), 0
	for len(pending) > 0 {
		part := pending[0]
		pending = pending[1:]
		next := path.Join(resolved, part)
		if next == ".." {
			return "", outside
		}
		if isGitDir(part) {
			return "", fmt.Errorf("%s leads into .git, which is out of reach", name)
		}
		if next != "." && t.options.Hidden(next) {
			return "", fmt.Errorf("%s is hidden by repository.hidden_paths: do without it, or say that you need it", name)
		}
		info, err := t.root.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			resolved = next
		case err != nil:
			return "", fileError(name, err)
		case info.Mode()&fs.ModeSymlink != 0:
			if links++; links > maxSymlinks {
				return "", fmt.Errorf("%s is a loop of symlinks", name)
			}
			target, err := t.root.Readlink(next)
			if err != nil {
				return "", fileError(name, err)
			}
			if relative, inside = t.relative(target); !inside {
				return "", outside
			}
			if filepath.IsAbs(target) {
				resolved = "."
			}
			pending = append(strings.Split(relative, "/"), pending...)
		case !info.IsDir() && len(pending) > 0:
			return "", fmt.Errorf("%s: %s is not a folder", name, next)
		default:
			resolved = next
		}
	}
	return resolved, nil
}

// relative takes the root off an absolute path, and leaves any other as it is.
func (t *Toolbox) relative(name string) (relative string, inside bool) {
	if !filepath.IsAbs(name) {
		return filepath.ToSlash(cmp.Or(name, ".")), true
	}
	for _, root := range t.rootNames {
		if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	return "", false
}

// isGitDir also knows the spellings that macOS and Windows take for .git.
func isGitDir(part string) bool {
	visible := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, part)
	visible, _, _ = strings.Cut(visible, ":")
	return slices.Contains([]string{".git", "git~1"}, strings.TrimRight(visible, ". "))
}

// fileError words a failure by the model's own path, without the system call's name.
func fileError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; look for it with glob", name, fs.ErrNotExist)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
