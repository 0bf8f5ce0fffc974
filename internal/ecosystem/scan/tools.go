package scan

import (
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Tool is a version, or a range of them, that the repository sets for a language or a package manager.
type Tool struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is the file that says so, or SourceCI.
	Source string `json:"source"`
}

// SourceCI is the source of a version that a workflow sets up.
const SourceCI = "CI"

// Tool records a version that the file source sets.
func (s *Scanner) Tool(name, version, source string) {
	version = strings.TrimSpace(version)
	if plainVersion().MatchString(version) {
		version = strings.TrimPrefix(version, "v")
	}
	if version != "" {
		s.Profile.Tools = append(s.Profile.Tools, Tool{name, urlCredentials().ReplaceAllString(version, "$1"), source})
	}
}

// SeveralTools is the Tool of a version file that names one on each line.
const SeveralTools = "several"

func (s *Scanner) scanVersionFiles() {
	for _, file := range s.versionFiles {
		if !s.inProject(file) || s.Ignored(file) {
			continue
		}
		s.Profile.VersionFiles = append(s.Profile.VersionFiles, file)
		text, err := s.Text(file)
		if err != nil {
			s.Warn("%s was skipped: %v", file, err)
		}
		kind := s.Rules.VersionFiles[path.Base(file)]
		if kind.Key != nil && strings.Contains(text, kind.Key[0]) {
			text = s.Peek(file, toml.Unmarshal).At(kind.Key...).Text()
		}
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			name, versions := kind.Tool, strings.Fields(line)
			if name == SeveralTools && len(versions) > 0 {
				name, versions = s.Rules.KnownTool(versions[0]), versions[1:]
			}
			for _, version := range versions {
				if tidy := s.Rules.TidyVersion[name]; tidy != nil {
					version = tidy(version)
				}
				if name != "" {
					s.Tool(name, version, file)
				}
			}
		}
	}
}
