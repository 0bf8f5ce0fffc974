package forgetest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"gh-factory/runtime/testenv"
)

// descriptions are GitHub's own accounts of its APIs.
type descriptions struct {
	rest    *openapi3.T
	graphQL *ast.Schema
}

// loaded is shared by every server of a test process, because the files are slow to parse.
var loaded struct {
	once sync.Once
	descriptions
	err error
}

func describe(t testing.TB) *descriptions {
	t.Helper()
	openAPI, graphQL := testenv.GitHubDescriptions(t)
	loaded.once.Do(func() {
		if loaded.rest, loaded.err = loadOpenAPI(openAPI); loaded.err == nil {
			loaded.graphQL, loaded.err = loadSchema(graphQL)
		}
	})
	if loaded.err != nil {
		t.Fatalf("loading GitHub's API descriptions: %v", loaded.err)
	}
	return &loaded.descriptions
}

func loadSchema(path string) (*ast.Schema, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Name: path, Input: string(source)})
}

// openAPIFile leaves unparsed all that pruning does not look into.
type openAPIFile struct {
	Version    string                                `json:"openapi"`
	Paths      map[string]map[string]operation       `json:"paths"`
	Components map[string]map[string]json.RawMessage `json:"components"`
}

type operation struct {
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	RequestBody json.RawMessage `json:"requestBody,omitempty"`
}

var componentReference = regexp.MustCompile(`"#/components/(\w+)/([^"/]+)"`)

// loadOpenAPI keeps only what describes the served requests, which is a tiny part of the file.
func loadOpenAPI(path string) (*openapi3.T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var whole openAPIFile
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	kept := openAPIFile{whole.Version, map[string]map[string]operation{}, map[string]map[string]json.RawMessage{}}
	for kind := range whole.Components {
		kept.Components[kind] = map[string]json.RawMessage{}
	}
	var keepReferences func(json.RawMessage)
	keepReferences = func(source json.RawMessage) {
		for _, match := range componentReference.FindAllStringSubmatch(string(source), -1) {
			if kind, name := match[1], match[2]; kept.Components[kind][name] == nil {
				kept.Components[kind][name] = whole.Components[kind][name]
				keepReferences(whole.Components[kind][name])
			}
		}
	}
	for _, route := range routes() {
		if _, ok := whole.Paths[route.path][strings.ToLower(route.method)]; !ok {
			return nil, fmt.Errorf("%s has no %s %s", path, route.method, route.path)
		}
		kept.Paths[route.path] = whole.Paths[route.path]
		for _, described := range kept.Paths[route.path] {
			keepReferences(described.Parameters)
			keepReferences(described.RequestBody)
		}
	}
	if data, err = json.Marshal(kept); err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(data)
}
