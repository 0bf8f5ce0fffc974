package ecosystem

import (
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/detect"
	"gh-factory/internal/ecosystem/scan"
)

// common is what belongs to no one language. It comes last, as its scan replaces what the others found.
func common() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans: []func(*scan.Scanner){detect.Checks}, Toolsets: []scan.Toolset{detect.Common()}, CI: detect.CommonCI(),
			VersionFiles: map[string]scan.VersionFile{".tool-versions": {Tool: scan.SeveralTools}},
		},
		Sandbox: descriptor.Sandbox{
			PathVariables: strings.Fields("ASDF_DIR DEVELOPER_DIR SDKROOT"),
			Managers:      map[string]string{"ASDF_DATA_DIR": ".asdf", "MISE_DATA_DIR": ".local/share/mise"},
			Caches:        map[string]string{"XDG_CACHE_HOME": "xdg"}, WorkspacePrograms: []string{scan.ToolsFolder + "/bin"},
			// Tests that make commits need an identity.
			HomeFiles:     map[string]string{".gitconfig": "[user]\nname = gh-factory\nemail = gh-factory@localhost\n"},
			Installations: []string{".tool-versions"}, SystemFiles: strings.Fields("/etc/perl /etc/R"), MacFolders: []string{"/Library/Perl"},
			ParentSettings: strings.Fields(".editorconfig .tool-versions .clang-format .clang-tidy .ignore .gitignore"),
		},
		Languages: commonLanguages(),
		Tests: descriptor.Tests{
			CoverageReports: strings.Fields("lcov.info coverage/lcov.info coverage.lcov coverage.xml cobertura.xml coverage/cobertura-coverage.xml"),
			Files:           []string{"**/*_test.*"},
			Support:         []string{"**/{test,tests,testutil,testutils,testhelper,testhelpers}/**", "**/*.{snap,golden}"},
			Config:          []string{".github/factory.{yaml,yml}"},
			ConfigBlocks:    map[string]string{".github/workflows/*.{yml,yaml}": `(?im)^.*(\b(py)?test\b|lint|\bvet\b|continue-on-error|\bif:\W*false|-ignore:).*`},
			Harmless:        `make (?:test|lint|vet|typecheck)`, Linter: `type-?check|check-types|fmt`, Runner: `test`,
			Specs: []string{"spec/**", "**/spec/{support,helpers}/**"}, NotSpecs: []string{"**/*.proto", "**/{openapi,swagger}*"},
			Vendored: []string{"**/vendor/**"},
			Untested: []string{"**/{doc,docs,example,examples,_examples,demo,bench,benches,benchmark,benchmarks,fuzz,dist}/**", "{.*,scripts,tools,hack}/**"},
			Stricter: `strict\w*`, GrowsSafely: `enable`, Interpreter: `perl|(?:ba|z)?sh`,
			// make hides the shell's exit code behind its own.
			Refusal: `^make(\[\d+\])?: \*\*\* (.*Error 12[67]$|No rule to make target|No targets specified)`, BadToolchain: `: command not found$`,
		},
		Messages: descriptor.Messages{
			Chatter: `\s+at `, // A stack frame
			Offline: `network is unreachable|temporary failure in name resolution|could not resolve host`,
		},
		Output:   descriptor.Output{Caches: []string{"**/.DS_Store"}, Files: []string{"**/*.{orig,rej}"}, Folders: []string{"dist", "build", "coverage"}},
		Workflow: descriptor.Workflow{MissingPrograms: []string{"typos", "actionlint"}},
	}
}
