package profile

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// scanner is what the ecosystems share: the files, and the profile so far.
type scanner struct {
	files   []string
	read    func(string) ([]byte, error)
	texts   map[string]contents
	profile Profile
	// members are the folders that a workspace names. They count wherever they lie.
	members map[string]bool
}

type contents struct {
	text string
	err  error
}

func newScanner(source Source) *scanner {
	return &scanner{files: sortedSet(source.Files), read: source.Read, texts: map[string]contents{}, members: map[string]bool{}}
}

func (s *scanner) has(dir, name string) bool {
	_, found := slices.BinarySearch(s.files, path.Join(dir, name))
	return found
}

// foldersWith lists, parents first, every folder that has a file of this name.
func (s *scanner) foldersWith(name string) []string {
	var dirs []string
	for _, file := range s.files {
		if path.Base(file) == name {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, parentsFirst)
	return dirs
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
			data, _, c.err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		c.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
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
	s.profile.InstallInputs = append(s.profile.InstallInputs, InstallInput{Name: file, Digest: digest(s.texts[file].text)})
}

func (s *scanner) warn(format string, args ...any) {
	s.profile.Warnings = append(s.profile.Warnings, fmt.Sprintf(format, args...))
}

func (s *scanner) uses(technology, packageManager string) {
	s.profile.Technologies = append(s.profile.Technologies, technology)
	s.profile.PackageManagers = append(s.profile.PackageManagers, packageManager)
}

var urlCredentials = regexp.MustCompile(`(https?://)[^/@\s"]+@`)

func (s *scanner) depend(manifest, name, declared string) {
	hide := func(text string) string { return urlCredentials.ReplaceAllString(text, "$1") }
	s.profile.Dependencies = append(s.profile.Dependencies, Dependency{hide(name), hide(declared), manifest})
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
