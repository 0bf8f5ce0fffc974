package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/runtime/gocache"
)

// goCacheFlag starts this program as go's cache program.
const goCacheFlag = "--sandbox-go-cache"

// userCache is where the user's own tool keeps a store, or "".
func (h host) userCache(store descriptor.UserStore) string {
	for _, place := range store.Places {
		unset := false
		dir := os.Expand(place, func(name string) string {
			value, _, _ := strings.Cut(h.variables[name], ":") // GOPATH is a list.
			unset = unset || value == ""
			return value
		})
		if !unset && filepath.IsAbs(dir) {
			return filepath.Clean(dir)
		}
	}
	return ""
}

// Seed copies the packages that a lock file pins from the user's own stores to the cache, and counts them.
// A lock file has to know a package's checksum to get it, so it learns nothing of the user's other projects.
func (s *Sandbox) Seed(name string, read func() ([]byte, error)) (copied int, _ error) {
	store, found := known().UserStores[filepath.Base(name)]
	from := s.host.userCache(store)
	if !found || !s.options.UserCaches || !isFolder(from) {
		return 0, nil
	}
	lock, err := read()
	if err != nil {
		return 0, err
	}
	// Commands write to the cache, so its links must not be followed out of it.
	cache, err := os.OpenRoot(s.options.Cache)
	if err != nil {
		return 0, err
	}
	defer cache.Close()
	users := os.DirFS(from)
	for _, pinned := range store.Pinned(lock, users) {
		if _, err := cache.Lstat(filepath.Join(store.Folder, pinned.Files[0])); err == nil || !pinned.Genuine() {
			continue
		}
		for _, file := range pinned.Files {
			if err := copyWhole(users, file, cache, filepath.Join(store.Folder, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return copied, err
			}
		}
		copied++
	}
	return copied, nil
}

// copyWhole never shows another run half a file.
func copyWhole(from fs.FS, name string, to *os.Root, target string) error {
	content, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	partial := target + "." + rand.Text()
	if err := errors.Join(to.MkdirAll(filepath.Dir(target), 0o755), to.WriteFile(partial, content, 0o644)); err != nil {
		return errors.Join(err, to.Remove(partial))
	}
	return to.Rename(partial, target)
}

// lendGoCache lets go take what the user has already compiled.
func (s *Sandbox) lendGoCache(j *job, variables map[string]string) error {
	caches := cmp.Or(s.host.variables["XDG_CACHE_HOME"], filepath.Join(s.host.home, ".cache"))
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(s.host.home, "Library/Caches")
	}
	users := cmp.Or(s.host.variables["GOCACHE"], filepath.Join(caches, "go-build"))
	// Go splits the command at spaces, and has no escape for a quote.
	if !s.options.UserCaches || !filepath.IsAbs(users) || !isFolder(users) || strings.Contains(s.executable, `"`) {
		return nil
	}
	secret := rand.Text()
	port, err := j.serve(gocache.Server(users, secret))
	j.Policy.grant(readable, s.executable)
	variables["GOCACHEPROG"] = fmt.Sprintf(`"%s" %s http://127.0.0.1:%d/%s`, s.executable, goCacheFlag, port, secret)
	return err
}

// moveGoModules has the cache's modules seem to lie where the user's do, as a module's folder is part of the hash of its compiled code.
func (s *Sandbox) moveGoModules(j *job, variables map[string]string) {
	users, own := s.host.userCache(known().UserStores["go.sum"]), variables["GOMODCACHE"]
	if s.options.UserCaches && s.method.OwnRoot && isFolder(users) && users == realPath(users) && j.Policy.isVacant(users) && s.makeInCache(own) == nil {
		j.Policy.Links[users], variables["GOMODCACHE"] = own, users
	}
}

func runGoCache(address string) error {
	caches, _ := os.UserCacheDir() // Go has refused to start if there is neither.
	return gocache.Program(os.Stdin, os.Stdout, cmp.Or(os.Getenv("GOCACHE"), filepath.Join(caches, "go-build")), address)
}
