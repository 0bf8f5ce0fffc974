package ecosystem

import (
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
)

// others is what belongs to no one language, and the little that is known of those without a scan: Ruby, PHP, .NET, C and Make.
func others() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Manifests: []string{"gemfile", "composer.json"},
			Locks:     map[string]scan.Lock{"gemfile.lock": {Manifests: "Gemfile"}, "composer.lock": {Manifests: "composer.json"}},
			Tools:     []string{"ruby", "php"}, VersionFiles: map[string]scan.VersionFile{".tool-versions": {Tool: scan.SeveralTools}},
		},
		Sandbox: descriptor.Sandbox{
			Variables: strings.Fields("CC CXX PKG_CONFIG_PATH RBENV_VERSION"), PathVariables: strings.Fields("DOTNET_ROOT ASDF_DIR DEVELOPER_DIR SDKROOT"),
			Managers:      map[string]string{"RBENV_ROOT": ".rbenv", "ASDF_DATA_DIR": ".asdf", "MISE_DATA_DIR": ".local/share/mise"},
			Caches:        map[string]string{"XDG_CACHE_HOME": "xdg"},
			Installations: []string{".tool-versions"}, SystemFiles: strings.Fields("/etc/perl /etc/php /etc/R"), Credentials: []string{".gem/credentials"},
			ParentSettings: strings.Fields(".editorconfig .rubocop.yml .tool-versions .ruby-version .clang-format .clang-tidy .ignore .gitignore"),
		},
		Tests: descriptor.Tests{
			Files:        []string{"**/*_test.*", "**/*_spec.rb"},
			Support:      []string{"**/{test,tests,testutil,testutils,testhelper,testhelpers}/**", "**/*.{snap,golden}"},
			Config:       []string{".github/factory.{yaml,yml}"},
			ConfigBlocks: map[string]string{".github/workflows/*.{yml,yaml}": `(?im)^.*(\b(py)?test\b|lint|\bvet\b|continue-on-error|\bif:\W*false|-ignore:).*`},
			Harmless:     `make (?:test|lint|vet|typecheck)`, Linter: `type-?check|check-types|fmt`, Runner: `test`,
			BuildError: `undefined reference to|: (fatal )?error: `,
		},
		Output: descriptor.Output{Caches: []string{"**/.DS_Store"}, Files: []string{"**/*.{o,orig,rej}"}, Folders: []string{"dist", "build", "coverage"}},
	}
}
