package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bubblewrapArgs builds a file system that holds only what the policy allows,
// and starts the supervisor in it as process 1, whose end ends all others.
func bubblewrapArgs(j job, executable string) []string {
	args := []string{"--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"}
	if j.Network {
		args = append(args, "--share-net")
	}
	boundaries, links := j.Policy.boundaries(), slices.Sorted(maps.Keys(j.Policy.Links))
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--bind", j.Temp, "/tmp", "--dir", "/var/tmp")

	// The temp folder outlives a command. Mount points directly in it cannot be
	// swapped for links, so deeper ones are kept out of it.
	covered := map[string]bool{}
	for _, path := range slices.Concat(boundaries, links) {
		if parts := strings.Split(path, "/"); len(parts) > 3 && parts[1] == "tmp" && !covered[parts[2]] {
			covered[parts[2]] = true
			args = append(args, "--tmpfs", "/tmp/"+parts[2])
		}
	}
	for _, path := range boundaries {
		switch {
		case j.Policy.Rules[path] == writable:
			args = append(args, "--bind", path, path)
		case j.Policy.Rules[path] == readable:
			args = append(args, "--ro-bind-try", path, path)
		case isFolder(path):
			args = append(args, "--tmpfs", path)
		case exists(path):
			// The file reads as empty. With --ro-bind it could not be opened, which stops tools that find it.
			args = append(args, "--dev-bind", os.DevNull, path)
		}
	}
	for _, link := range j.Policy.hiddenLinks() {
		_, err := os.Lstat(filepath.Join(j.Temp, filepath.Base(link)))
		madeEarlier := filepath.Dir(link) == "/tmp" && err == nil
		if !madeEarlier {
			args = append(args, "--symlink", j.Policy.Links[link], link)
		}
	}
	supervisor := filepath.Join("/run/supervisor", filepath.Base(executable))
	return append(args, "--ro-bind", executable, supervisor, "--chdir", "/", "--", supervisor)
}
