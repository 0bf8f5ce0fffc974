package profile

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// scanner is what the ecosystems share: the files, and the profile so far.
type scanner struct {
	index
	links   []string
	read    func(string) ([]byte, error)
	texts   map[string]contents
	ignores ignores
	profile Profile
	// members are the folders that a workspace names. They count wherever they lie.
	members map[string]bool
	// own gives the folders of the repository's own packages.
	own map[packageID][]string
	// projects are by their ecosystem and folder.
	projects map[packageID]*Project
	// unread are the manifests that were skipped.
	unread []string
}

type contents struct {
	text string
	// sum is of the bytes as they are stored.
	sum [sha256.Size]byte
	err error
}

func newScanner(source Source) *scanner {
	return &scanner{
		index: newIndex(source.Files), links: source.Links, read: source.Read, texts: map[string]contents{},
		ignores: ignores{map[string][]ignoreRule{}, map[string]bool{}}, members: map[string]bool{}, own: map[packageID][]string{},
		projects: map[packageID]*Project{},
	}
}

// startsProject tells whether a manifest counts although no workspace names it.
func (s *scanner) startsProject(dir, name string) bool {
	return holdsProjects(dir) && !s.ignored(path.Join(dir, name))
}

func parentsFirst(a, b string) int {
	return strings.Compare(path.Join("/", a), path.Join("/", b))
}

// text gives a file without a byte order mark and with Unix line ends.
func (s *scanner) text(file string) (string, error) {
	c, known := s.texts[file]
	if !known {
		var data []byte
		if data, c.err = s.read(file); c.err == nil {
			c.sum = sha256.Sum256(data)
			data, _, c.err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		c.text = strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
		s.texts[file] = c
	}
	return c.text, c.err
}

// manifest lists a file in the profile and reads it.
func (s *scanner) manifest(file string) (text string, ok bool) {
	s.profile.Manifests = append(s.profile.Manifests, file)
	text, err := s.text(file)
	if err != nil {
		s.skip(file, err)
		return "", false
	}
	return text, true
}

// skip still watches the file, since its own tool may accept what this scan cannot.
func (s *scanner) skip(file string, cause error) {
	s.warn("%s was skipped: %v", file, cause)
	s.unread = append(s.unread, file)
	s.watchWhole(file)
}

// watchWhole makes any edit to a file that has been read a change to install.
func (s *scanner) watchWhole(file string) {
	s.profile.InstallInputs = append(s.profile.InstallInputs, InstallInput{Name: file, Digest: digest(s.texts[file].text)})
}

// fingerprint covers the files' paths and bytes. One that cannot be read counts by its path alone.
func (s *scanner) fingerprint(files []string) string {
	hash := sha256.New()
	for _, file := range files {
		_, _ = s.text(file)
		fmt.Fprintf(hash, "%q %x\n", file, s.texts[file].sum)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (s *scanner) warn(format string, args ...any) {
	s.profile.Warnings = append(s.profile.Warnings, fmt.Sprintf(format, args...))
}

func (s *scanner) uses(technology, packageManager string) {
	s.profile.Technologies = append(s.profile.Technologies, technology)
	s.profile.PackageManagers = append(s.profile.PackageManagers, packageManager)
}

// watch records a part of a manifest that affects install, unless it is empty.
func (s *scanner) watch(manifest, part, value string) {
	if value != "" {
		s.profile.InstallInputs = append(s.profile.InstallInputs, InstallInput{Name: manifest + " (" + part + ")", Digest: digest(value)})
	}
}

// watchKeys watches the values at dotted paths.
func (s *scanner) watchKeys(manifest string, document node, keys ...string) {
	for _, key := range keys {
		s.watch(manifest, key, document.at(strings.Split(key, ".")...).String())
	}
}

// digest ignores blank lines, and whether the last line ends.
func digest(text string) string {
	hash := sha256.New()
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) != "" {
			hash.Write([]byte(line + "\n"))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
