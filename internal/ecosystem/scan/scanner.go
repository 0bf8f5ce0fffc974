// Package scan is what the ecosystems' scans share: a tree's files, and the profile that they add to. It only reads files.
package scan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Scanner holds the files, and the profile so far.
type Scanner struct {
	index
	source  Source
	texts   map[string]contents
	ignores ignores
	Profile Profile
	// Members are the folders that a workspace names. They count wherever they lie.
	Members map[string]bool
	// Own gives the folders of the repository's own packages.
	Own map[PackageID][]string
	// Projects are by their ecosystem and folder.
	Projects map[PackageID]*Project
	// Environments give a command what it needs to run in a project's own environment.
	Environments map[PackageID]func(command string) string
	// unread are the manifests that were skipped.
	unread []string
	// Linking are files other than manifests whose paths may lead to another project.
	Linking []string
}

type contents struct {
	text string
	// sum is of the bytes as they are stored.
	sum [sha256.Size]byte
	err error
}

// New has found nothing yet.
func New(source Source, rules *Rules) *Scanner {
	return &Scanner{
		index: newIndex(source.Files, rules), source: source, texts: map[string]contents{}, ignores: ignores{map[string][]ignoreRule{}, map[string]bool{}},
		Members: map[string]bool{}, Own: map[PackageID][]string{}, Projects: map[PackageID]*Project{}, Environments: map[PackageID]func(string) string{},
		Profile: Profile{Origins: []Origin{}, NotRun: []NotRun{}, Provisions: []Provision{}, SetupSteps: []SetupStep{}, Pins: []Tool{}},
	}
}

// Run describes a tree by the rules. It leaves the dependency fingerprint empty.
func Run(source Source, rules *Rules) Profile {
	s := New(source, rules)
	for _, scan := range rules.Scans {
		scan(s)
	}
	s.scanVersionFiles()
	s.scanRemainingManifests()
	s.markOwnPackages()
	s.linkProjects()

	p := s.Profile
	for _, names := range []*[]string{&p.Technologies, &p.PackageManagers, &p.TestTools, &p.Manifests, &p.VersionFiles, &p.Warnings} {
		*names = SortedSet(*names)
	}
	p.Dependencies = SortedSetFunc(p.Dependencies, func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Manifest, b.Manifest), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Declared, b.Declared), cmp.Compare(a.Resolved, b.Resolved))
	})
	p.InstallInputs = SortedSetFunc(p.InstallInputs, func(a, b InstallInput) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest))
	})
	p.Tools = SortedSetFunc(p.Tools, func(a, b Tool) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Source, b.Source))
	})
	p.ManifestFingerprint = s.fingerprint(SortedSet(slices.Concat(p.Manifests, p.VersionFiles)))
	return p
}

// StartsProject tells whether a manifest counts although no workspace names it.
func (s *Scanner) StartsProject(dir, name string) bool {
	return holdsProjects(dir) && !s.Ignored(path.Join(dir, name))
}

// ParentsFirst orders folders.
func ParentsFirst(a, b string) int {
	return strings.Compare(path.Join("/", a), path.Join("/", b))
}

// Text gives a file without a byte order mark and with Unix line ends.
func (s *Scanner) Text(file string) (string, error) {
	c, known := s.texts[file]
	if !known {
		var data []byte
		if data, c.err = s.source.Read(file); c.err == nil {
			c.sum = sha256.Sum256(data)
			data, _, c.err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		c.text = strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
		s.texts[file] = c
	}
	return c.text, c.err
}

// Optional is Text for a file that may be missing or unreadable, and is then empty.
func (s *Scanner) Optional(dir, name string) (text string) {
	if s.Has(dir, name) {
		text, _ = s.Text(path.Join(dir, name))
	}
	return text
}

// Manifest lists a file in the profile and reads it.
func (s *Scanner) Manifest(file string) (text string, ok bool) {
	s.Profile.Manifests = append(s.Profile.Manifests, file)
	text, err := s.Text(file)
	if err != nil {
		s.Skip(file, err)
		return "", false
	}
	return text, true
}

// Parse hands a manifest to parse. One that is unreadable or broken is a warning, and gives the zero value.
func Parse[T any](s *Scanner, file string, parse func(data []byte) (T, error)) (none T) {
	if text, ok := s.Manifest(file); ok {
		parsed, err := parse([]byte(text))
		if err == nil {
			return parsed
		}
		s.Skip(file, err)
	}
	return none
}

// Skip still watches the file, since its own tool may accept what this scan cannot.
func (s *Scanner) Skip(file string, cause error) {
	s.Warn("%s was skipped: %v", file, cause)
	s.unread = append(s.unread, file)
	s.WatchWhole(file)
}

// WatchWhole makes any edit to a file that has been read a change to install.
func (s *Scanner) WatchWhole(file string) {
	s.Profile.InstallInputs = append(s.Profile.InstallInputs, InstallInput{Name: file, Digest: Digest(s.texts[file].text)})
}

// fingerprint covers the files' paths and bytes. One that cannot be read counts by its path alone.
func (s *Scanner) fingerprint(files []string) string {
	hash := sha256.New()
	for _, file := range files {
		_, _ = s.Text(file)
		fmt.Fprintf(hash, "%q %x\n", file, s.texts[file].sum)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Warn adds a warning to the profile.
func (s *Scanner) Warn(format string, args ...any) {
	s.Profile.Warnings = append(s.Profile.Warnings, fmt.Sprintf(format, args...))
}

// Uses adds a technology and its package manager to the profile.
func (s *Scanner) Uses(technology, packageManager string) {
	s.Profile.Technologies = append(s.Profile.Technologies, technology)
	s.Profile.PackageManagers = append(s.Profile.PackageManagers, packageManager)
}

// Watch records a part of a manifest that affects install, unless it is empty.
func (s *Scanner) Watch(manifest, part, value string) {
	if value != "" {
		s.Profile.InstallInputs = append(s.Profile.InstallInputs, InstallInput{Name: manifest + " (" + part + ")", Digest: Digest(value)})
	}
}

// WatchKeys watches the values at dotted paths.
func (s *Scanner) WatchKeys(manifest string, document Node, keys ...string) {
	for _, key := range keys {
		s.Watch(manifest, key, document.At(strings.Split(key, ".")...).String())
	}
}

// Digest ignores blank lines, and whether the last line ends.
func Digest(text string) string {
	hash := sha256.New()
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) != "" {
			hash.Write([]byte(line + "\n"))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
