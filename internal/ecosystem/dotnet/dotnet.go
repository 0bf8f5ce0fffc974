// Package dotnet describes .NET.
package dotnet

import (
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
)

const registry scan.Ecosystem = "nuget"

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	// What CI built in an earlier step is not there, and nothing can be restored.
	offline := func(_ *scan.Scanner, _ string, words []string) (string, scan.Provision) {
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--no-build" || word == "--no-restore" })
		return strings.Join(slices.Insert(words, 2, "--no-restore"), " "), scan.Provision{}
	}
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans: []func(*scan.Scanner){scanDotnet}, Code: map[string]scan.Ecosystem{".cs": registry, ".fs": registry},
			Manifests: strings.Fields("nuget.config directory.packages.props"), ManifestSuffixes: []string{".csproj", ".fsproj"},
			Toolsets: []scan.Toolset{{
				Ecosystem: registry,
				Programs: []scan.Program{
					{Names: "dotnet", Args: `^test\b`, Kind: scan.Test, Reports: true, Adapt: offline},
					{Names: "dotnet", Args: `^build\b|^format.*--verify-no-changes`, Kind: scan.Lint, Adapt: offline}, {Names: "dotnet", Args: `^format`, Kind: scan.Rewrites},
					{Names: "dotnet", Args: `^(nuget|publish|pack)\b`, Kind: scan.Publishes}, {Names: "dotnet", Args: `^(restore|--info|clean)`, Kind: scan.Quiet},
				},
			}},
			CI: scan.CI{Setups: map[string]scan.Setup{"actions/setup-dotnet": {Tool: "dotnet", VersionInput: "dotnet-version"}}},
		},
		Sandbox: descriptor.Sandbox{
			PathVariables: []string{"DOTNET_ROOT"}, Caches: map[string]string{"NUGET_PACKAGES": "nuget"},
			Set: map[string]string{"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1"}, Credentials: []string{".nuget/NuGet/NuGet.Config"},
		},
		Languages:  map[string]descriptor.Language{".cs": descriptor.BracedLanguage()},
		Tests:      descriptor.Tests{Files: []string{"**/*Test{,s}.{cs,fs}"}, Support: []string{"**/*.test{,s}/**"}, BuildError: `: error [CF]S\d+`},
		Output:     descriptor.Output{Folders: []string{"obj", "TestResults"}},
		Toolchains: map[string]string{".cs .fs": "dotnet --version"},
		Pins:       map[string]descriptor.Pin{"dotnet": {Version: "dotnet --version"}},
		Workflow:   descriptor.Workflow{MissingToolchains: map[string]string{".NET": "dotnet"}},
	}
}

// scanDotnet takes the first solution at the top or in src, or else each project that has tests.
func scanDotnet(s *scan.Scanner) {
	projects := slices.DeleteFunc(slices.Clone(s.Candidates), func(file string) bool {
		return !strings.HasSuffix(file, "proj") || !scan.IsOwnCode(path.Dir(file))
	})
	if len(projects) == 0 {
		return
	}
	s.Uses(".NET", "nuget")
	targets := slices.DeleteFunc(slices.Concat(s.FilesIn("."), s.FilesIn("src")), func(file string) bool { return path.Ext(file) != ".sln" && path.Ext(file) != ".slnx" })
	if targets = targets[:min(len(targets), 1)]; len(targets) == 0 {
		targets = slices.DeleteFunc(projects, func(file string) bool { return !strings.Contains(s.Optional(".", file), "Microsoft.NET.Test.Sdk") })
	}
	for _, target := range targets {
		project := s.Project(registry, ".")
		s.Command(project, scan.Installing, "dotnet restore "+scan.QuotePath(target))
		s.Command(project, scan.Verifying, "dotnet test --no-restore "+scan.QuotePath(target))
	}
}
