package config

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"gh-factory/internal/limited"
	"gh-factory/runtime/process"
)

const (
	// RepositoryFile is where a repository keeps its settings.
	RepositoryFile = ".github/factory.yaml"
	// MaxBytes is the largest configuration file.
	MaxBytes = 1 << 20

	packagedSource = "packaged"
	profileSource  = "model profile "
	detectedSource = "detected from the repository"
)

var (
	//go:embed packaged/defaults.yaml
	defaults string
	//go:embed packaged/profiles
	profiles embed.FS
)

// Sources are the layers above the packaged settings, lowest first.
type Sources struct {
	// ModelProfile is one of ModelProfiles. Empty means default.
	ModelProfile string
	// UserFile need not exist.
	UserFile string
	// Repository is the base commit's RepositoryFile, or nil.
	Repository []byte
	// RepositoryName is that file's path, when it is another.
	RepositoryName string
	// Inline is the Action's settings input, which ranks as File does.
	Inline []byte
	// File is the --config file. It must exist unless it is empty.
	File string

	// user replaces what UserFile holds, and anyFamily lets a table break the family rule. They are for editing that file.
	user      []byte
	anyFamily bool
}

// Loaded is a Config and the account of how it came about.
type Loaded struct {
	Config
	Settings []Setting `yaml:"settings" json:"settings"`
	Warnings []string  `yaml:"warnings" json:"warnings"`
}

// Setting is the effective value of one key. A command list that is left to detection is null.
type Setting struct {
	Key    string          `yaml:"key" json:"key"`
	Value  json.RawMessage `yaml:"value" json:"value"`
	Source string          `yaml:"source" json:"source"`
}

// IsPackaged reports whether the value is gh-factory's own, which no file or flag replaced.
func (s Setting) IsPackaged() bool {
	return s.Source == packagedSource || strings.HasPrefix(s.Source, profileSource)
}

// ModelProfiles lists the packaged tables of models by name.
func ModelProfiles() []string {
	files, _ := profiles.ReadDir("packaged/profiles") // embedded, so it is there
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// UserFile is the path of the user's own settings, or "" if environ names no home.
func UserFile(environ []string) string {
	// A relative folder would let whichever checkout is current supply operator settings.
	dir := process.Getenv(environ, "XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home := process.Getenv(environ, "HOME")
		if runtime.GOOS == "windows" {
			home = process.Getenv(environ, "USERPROFILE")
		}
		if !filepath.IsAbs(home) {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "gh-factory", "config.yaml")
}

// Load merges and validates the layers. Its error has one line for each problem.
func Load(sources Sources) (Loaded, error) {
	m, err := sources.merged()
	if err != nil {
		return Loaded{}, err
	}
	if m.problems == nil {
		m.enableProvider()
		if m.presumeModels(); !sources.anyFamily {
			m.checkFamilies()
		}
		m.checkTools()
		m.checkProviders()
		m.checkMCP()
	}
	if m.problems != nil {
		return Loaded{}, errors.Join(m.problems...)
	}
	loaded := Loaded{Config: m.config, Warnings: m.warnings}
	for _, k := range m.keys {
		source := m.sources[k.name]
		if strings.HasPrefix(k.name, "repository.commands.") && k.name != "repository.commands.setup" {
			source = cmp.Or(source, detectedSource)
		}
		if source != "" {
			loaded.Settings = append(loaded.Settings, Setting{k.name, k.get(), source})
		}
	}
	return loaded, nil
}

func (s Sources) merged() (*merger, error) {
	layers, err := s.layers()
	m := newMerger()
	for _, l := range layers {
		m.add(l)
	}
	return m, err
}

func (s Sources) layers() ([]layer, error) {
	profile := strings.ToLower(cmp.Or(s.ModelProfile, "default"))
	table, err := profiles.ReadFile("packaged/profiles/" + profile + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("unknown model profile %q: choose one of %s", s.ModelProfile, strings.Join(ModelProfiles(), ", "))
	}
	user, err := readLimited(s.UserFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading your configuration: %w", err)
	}
	if s.user != nil {
		user = s.user
	}
	given, err := readLimited(s.File)
	if err != nil {
		return nil, fmt.Errorf("reading the --config file: %w", err)
	}
	return []layer{
		{name: packagedSource, data: []byte(defaults), packaged: true},
		{name: profileSource + profile, data: table, packaged: true},
		{name: s.UserFile, data: user},
		{name: cmp.Or(s.RepositoryName, RepositoryFile), data: s.Repository, repository: true},
		{name: s.File, data: given},
		{name: "settings", data: s.Inline},
	}, nil
}

// readLimited gives nothing for an empty path.
func readLimited(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return limited.ReadFile(path, MaxBytes)
}
