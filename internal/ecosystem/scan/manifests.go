package scan

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// scanRemainingManifests watches, as a whole, each manifest that no ecosystem took apart.
func (s *Scanner) scanRemainingManifests() {
	parsed := SortedSet(s.Profile.Manifests)
	for _, file := range s.Candidates {
		if _, found := slices.BinarySearch(parsed, file); found || !s.inProject(file) {
			continue
		}
		name := path.Base(file)
		// An ignored file is still watched, since a package manager may read it.
		if _, used := s.texts[file]; used || !s.Ignored(file) {
			s.Profile.Manifests = append(s.Profile.Manifests, file)
		}
		if s.Rules.Locks[name].Checksums {
			continue
		}
		if name != strings.ToLower(name) && slices.Contains(s.Rules.ExactNames, strings.ToLower(name)) {
			s.Warn("%s gives no commands: its tools look for the name %s", file, strings.ToLower(name))
		}
		if text, err := s.Text(file); err != nil {
			s.Skip(file, err)
		} else {
			s.Profile.InstallInputs = append(s.Profile.InstallInputs, InstallInput{file, Digest(text), s.Rules.Locks[strings.ToLower(name)].Follows})
		}
	}
}

// ReadLock hands a lock file, if it is there, to parse. One that is broken only costs the resolved versions.
func (s *Scanner) ReadLock(dir, name string, parse func(text string) error) (found bool) {
	if !s.Has(dir, name) {
		return false
	}
	file := path.Join(dir, name)
	// scanRemainingManifests reports one that cannot be read.
	if text, err := s.Text(file); err == nil && strings.TrimSpace(text) != "" {
		if err := parse(text); err != nil {
			s.Warn("%s gives no versions: %v", file, err)
		}
	}
	return true
}

// inProject also holds for the settings of a project that counts although its folder would not.
func (s *Scanner) inProject(file string) bool {
	owner := cmp.Or(s.Rules.settingsOwner(file), path.Dir(file))
	return s.Members[owner] || holdsProjects(owner)
}
