// Package ruby describes Ruby, with Bundler, RSpec and minitest.
package ruby

import (
	"path"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
)

const registry scan.Ecosystem = "rubygems"

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans: []func(*scan.Scanner){scanRuby}, Code: map[string]scan.Ecosystem{".rb": registry},
			Manifests: []string{"gemfile"}, Locks: map[string]scan.Lock{"gemfile.lock": {Manifests: "Gemfile"}},
			Tools: []string{"ruby"}, VersionFiles: map[string]scan.VersionFile{".ruby-version": {Tool: "ruby"}},
			Toolsets: []scan.Toolset{{
				Ecosystem: registry,
				Programs: []scan.Program{
					{Names: "rake gem", Args: `\b(release|push)\b`, Kind: scan.Publishes}, {Names: "gem", Kind: scan.Installs}, {Names: "bundle", Kind: scan.Quiet},
					{Names: "rubocop", Args: `(^| )-[aA]\b`, Kind: scan.Rewrites}, {Names: "rubocop standardrb steep srb", Kind: scan.Lint},
					{Names: "rake", Args: `^(rubocop|standard|lint)`, Kind: scan.Lint},
					{Names: "rspec", Kind: scan.Test, Reports: true}, {Names: "rake rails", Args: `^(test|spec|default|$)`, Kind: scan.Test},
				},
				Launchers: map[string]scan.Launcher{"bundle exec": {}},
			}},
			CI: scan.CI{Setups: map[string]scan.Setup{"ruby/setup-ruby": {Tool: "ruby", VersionInput: "ruby-version"}}},
		},
		Sandbox: descriptor.Sandbox{
			Variables: []string{"RBENV_VERSION"}, Managers: map[string]string{"RBENV_ROOT": ".rbenv"},
			Caches: map[string]string{"GEM_HOME": "gems"}, CachePrograms: []string{"gems/bin"}, SystemFiles: []string{"/var/lib/gems"}, MacFolders: []string{"/Library/Ruby"},
			Credentials: []string{".gem/credentials", ".bundle/config"}, ParentSettings: []string{".rubocop.yml", ".ruby-version"},
		},
		Languages: map[string]descriptor.Language{".rb": descriptor.ScriptLanguage()},
		Tests: descriptor.Tests{
			Files: []string{"**/{*_spec,test_*}.rb"}, Config: []string{"**/.{rspec,rubocop.yml}"}, Linter: `rubocop`, Runner: `rspec`,
			Specs: []string{"**/spec/**/*_helper.rb"}, Interpreter: `ruby`,
			BuildError: `\((LoadError|NameError)\)`,
		},
		Toolchains: map[string]string{".rb": "ruby --version"},
		Pins:       map[string]descriptor.Pin{"ruby": {Version: "ruby --version", Fallback: "RBENV_VERSION=$(cd / && rbenv version-name)"}},
		Workflow:   descriptor.Workflow{MissingToolchains: map[string]string{"Ruby": "ruby"}},
	}
}

func scanRuby(s *scan.Scanner) {
	for _, dir := range s.FoldersWith("Gemfile") {
		var check string
		switch {
		case !s.StartsProject(dir, "Gemfile"):
			continue
		case s.HasFolder(path.Join(dir, "spec")) && (s.Has(dir, ".rspec") || strings.Contains(s.Optional(dir, "Gemfile")+s.Optional(dir, "spec/spec_helper.rb"), "pec")):
			check = "bundle exec rspec"
		case s.HasFolder(path.Join(dir, "test")) && s.Has(dir, "Rakefile"):
			check = "bundle exec rake test"
		default:
			continue // It is for a site, or a tool.
		}
		s.Uses("Ruby", "bundler")
		project := s.Project(registry, dir)
		s.Command(project, scan.Installing, "{ bundle check || bundle install; }")
		s.Command(project, scan.Updating, "bundle install")
		s.Command(project, scan.Verifying, check)
	}
}
