// Package golang describes Go and its modules.
package golang

import (
	_ "embed" // for the steps
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const registry scan.Ecosystem = "go"

//go:embed setup.yml.tmpl
var setupSteps string

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans:    []func(*scan.Scanner){scanGo},
			Toolsets: []scan.Toolset{toolset()}, CI: ci(),
			Registries: map[scan.Ecosystem]scan.Registry{registry: {Name: lazy.Regexp(`^[a-z\d-]+(\.[a-z\d-]+)+(/[\w.~-]+)*$`)}},
			Code:       map[string]scan.Ecosystem{".go": registry},
			Manifests:  []string{"go.mod", "go.work"}, ExactNames: []string{"go.mod"},
			Locks:        map[string]scan.Lock{"go.sum": {Manifests: "go.mod", Follows: registry, Checksums: true}, "go.work.sum": {Manifests: "go.work go.mod", Follows: registry, Checksums: true}},
			ToolAliases:  map[string]string{"go": "go toolchain", "golang": "go toolchain"},
			VersionFiles: map[string]scan.VersionFile{".go-version": {Tool: "go toolchain"}},
		},
		Sandbox: descriptor.Sandbox{
			UserStores: userStores(), Registries: map[string]string{"go.mod": `go env GOPROXY; read -r name address < <(go env GOSUMDB); [ "$name" = off ] || echo "${address:-https://${name%%+*}}"`},
			Variables: strings.Fields("GOFLAGS GOTOOLCHAIN GOEXPERIMENT CGO_ENABLED"), PathVariables: []string{"GOROOT"},
			NetworkVariables: strings.Fields("GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE"),
			Caches:           map[string]string{"GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod"},
			// A read-only module cache could not be deleted with the rest of the cache.
			Set:           map[string]string{"GOFLAGS": "$GOFLAGS -modcacherw"},
			CachePrograms: []string{"go/bin"}, Markers: []string{"pkg/tool"},
			ParentSettings: []string{".golangci.yml", ".golangci.yaml"}, ParentManifests: []string{"go.work"},
		},
		Languages: map[string]descriptor.Language{".go": language()},
		Tests: descriptor.Tests{
			Config:   []string{"**/.golangci{,.*}", "**/staticcheck.conf"},
			NotSpecs: []string{"**/*.go"}, SlashCase: `^(Test|Example|Fuzz|Benchmark)[\pL\pN_]*/`,
			Harmless: `go (?:vet|test)|golangci-lint run|staticcheck`, Linter: `vet|gofmt|staticcheck`,
			BuildError: `\[(build|setup) failed\]|: undefined: `,
			Refusal:    `\A\s*go: (.* requires go >= |download go1.*toolchain not available)`,
		},
		Messages:        descriptor.Messages{Offline: `GOPROXY=off|dial udp|lookup \S+ on `},
		Output:          descriptor.Output{Files: []string{"**/{cover,coverage}.out"}},
		Toolchains:      map[string]string{".go": "go version"},
		VersionCommands: map[string]string{"go": "go version"},
		Workflow:        descriptor.Workflow{Steps: []string{setupSteps}, MissingPrograms: []string{"golangci-lint", "staticcheck"}},
	}
}
