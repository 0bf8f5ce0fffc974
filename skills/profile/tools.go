package profile

import (
	"cmp"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/runtime/lazy"
)

// Tool is a version, or a range of them, that the repository sets for a language or a package manager.
type Tool struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is the file that says so.
	Source string `json:"source"`
}

func (s *scanner) tool(name, version, source string) {
	version = strings.TrimSpace(version)
	if plainVersion().MatchString(version) {
		version = strings.TrimPrefix(version, "v")
	}
	if version != "" {
		s.profile.Tools = append(s.profile.Tools, Tool{name, urlCredentials().ReplaceAllString(version, "$1"), source})
	}
}

const severalTools = "several"

// versionFileTool gives the tool whose version a file of this name holds, or "".
func versionFileTool(name string) string {
	switch name {
	case ".nvmrc", ".node-version":
		return "node"
	case ".bun-version":
		return "bun"
	case ".python-version":
		return "python"
	case ".go-version":
		return "go toolchain"
	case ".java-version":
		return "java"
	case "rust-toolchain", "rust-toolchain.toml":
		return "rust"
	case ".tool-versions":
		return severalTools
	}
	return ""
}

// knownTool gives the profile's name for a version manager's. Any other name might be the repository's own.
func knownTool(name string) string {
	switch name {
	case "nodejs":
		return "node"
	case "go", "golang":
		return "go toolchain"
	case "node", "npm", "pnpm", "yarn", "bun", "deno", "python", "uv", "poetry", "pipenv", "rust", "java", "kotlin", "maven", "gradle", "ruby", "php":
		return name
	}
	return ""
}

var javaVendor = lazy.Regexp(`^[A-Za-z][\w-]*?-(\d)`)

func (s *scanner) scanVersionFiles() {
	for _, file := range s.versionFiles {
		if !s.inProject(file) || s.ignored(file) {
			continue
		}
		s.profile.VersionFiles = append(s.profile.VersionFiles, file)
		text, err := s.text(file)
		if err != nil {
			s.warn("%s was skipped: %v", file, err)
		}
		tool := versionFileTool(path.Base(file))
		if tool == "rust" && strings.Contains(text, "toolchain") {
			text = s.peek(file, toml.Unmarshal).at("toolchain", "channel").text()
		}
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			name, versions := tool, strings.Fields(line)
			if tool == severalTools && len(versions) > 0 {
				name, versions = knownTool(versions[0]), versions[1:]
			}
			for _, version := range versions {
				if name == "java" {
					version = javaVendor().ReplaceAllString(version, "$1")
				}
				if name != "" {
					s.tool(name, version, file)
				}
			}
		}
	}
}

func (s *scanner) addNodeTools(file string, manifest node) {
	add := func(name, version string) {
		if name = knownTool(strings.ToLower(strings.TrimSpace(name))); name != "" {
			version, _, _ = strings.Cut(version, "+sha")
			s.tool(name, cmp.Or(normalRange(version), version), file)
		}
	}
	for _, section := range []node{manifest.at("engines"), manifest.at("volta")} {
		for _, name := range section.keys() {
			add(name, section.at(name).text())
		}
	}
	for _, key := range []string{"runtime", "packageManager"} {
		engines := manifest.at("devEngines", key)
		for _, engine := range append(engines.items(), engines) {
			add(engine.at("name").text(), engine.at("version").text())
		}
	}
	name, version, _ := strings.Cut(manifest.at("packageManager").text(), "@")
	add(name, version)
}

var wrapperVersion = lazy.Regexp(`(?m)^\s*distributionUrl\s*[=:].*/(?:gradle|apache-maven)-(\d[\w.-]*?)-(?:bin|all)\.`)

// addWrapper takes the version of Maven or Gradle from the address that its wrapper downloads.
func (s *scanner) addWrapper(tool, dir, name string) {
	if s.has(dir, name) {
		text, _ := s.text(path.Join(dir, name))
		s.tool(tool, firstGroup(wrapperVersion(), text), path.Join(dir, name))
	}
}
