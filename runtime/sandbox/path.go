package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// within reports whether path is folder or lies beneath it. Both are clean.
func within(path, folder string) bool { return path == folder || beneath(path, folder) }

func beneath(path, folder string) bool {
	return path != folder && folder != "" && strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// under returns the paths of the names in a folder, and none when the folder is "".
func under(folder string, names []string) (paths []string) {
	for _, name := range names {
		if folder != "" {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// parents returns the folders above an absolute path, nearest first.
func parents(path string) (folders []string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		folders = append(folders, filepath.Dir(path))
	}
	return folders
}

// enclosing returns the first of the folders that holds a real path.
func enclosing(path string, folders []string) (string, bool) {
	for _, folder := range folders {
		if within(path, realPath(folder)) {
			return folder, true
		}
	}
	return "", false
}

// realPath follows symbolic links. A path that does not exist stays as it is.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// findProgram returns the program's path, or "" when no folder has it.
func findProgram(name string, folders []string) string {
	for _, folder := range folders {
		if path := filepath.Join(folder, name); isProgram(path) {
			return path
		}
	}
	return ""
}
