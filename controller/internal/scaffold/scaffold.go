// Package scaffold writes the files with which a repository starts to use the Action.
package scaffold

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"gopkg.in/yaml.v3"

	"gh-factory/controller/internal/naming"
	"gh-factory/internal/ecosystem"
	"gh-factory/internal/plainjson"
	"gh-factory/skills/profile"
)

//go:embed *.tmpl
var templates embed.FS

// VerifyWorkflow only verifies. Its failure is nothing that a repair could mend.
const VerifyWorkflow = "factory-verify.yml"

// Choices are what the files are made from.
type Choices struct {
	// Action is OWNER/REPO@REF.
	Action, Runtime, Label string
	// WeakenedLabel and UntestedLabel are those by which a maintainer accepts what verify refuses.
	WeakenedLabel, UntestedLabel string
	App                          bool
	Profile                      profile.Profile
	// Branch and Message are the repository's templates, and empty when it has the packaged ones.
	Branch  naming.Branch
	Message naming.Message
	// Files are the repository's, and CI the names of its workflows that check a pull request.
	Files, CI  []string
	Submodules bool
}

// Has reports whether the repository uses a technology or a package manager.
func (c Choices) Has(name string) bool {
	return slices.Contains(c.Profile.Technologies, name) || slices.Contains(c.Profile.PackageManagers, name)
}

// File returns the first of the names that is a file at the repository's top, or "".
func (c Choices) File(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(c.Files, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// Manifest is the one of that name nearest the top. A path that a workflow would read as an expression is passed over.
func (c Choices) Manifest(name string) string {
	files := slices.DeleteFunc(slices.Clone(c.Profile.Manifests), func(file string) bool { return path.Base(file) != name || strings.Contains(file, "${{") })
	if len(files) == 0 {
		return ""
	}
	return slices.MinFunc(files, func(a, b string) int { return len(a) - len(b) })
}

var patternMark = regexp.MustCompile(`[\\*?+\[\]!]`)

// Render returns factory.yaml, the config, or one of the workflows, factory.yml and factory-verify.yml.
func Render(name string, choices Choices) ([]byte, error) {
	// A workflow is full of double braces of its own.
	parsed, err := template.New("").Delims("<%", "%>").Funcs(template.FuncMap{
		"quote":   quote,
		"pattern": func(name string) string { return quote(patternMark.ReplaceAllString(name, `\$0`)) },
	}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return nil, err
	}
	if _, err := parsed.New("setup").Parse(strings.TrimSpace(strings.Join(ecosystem.All().Workflow.Steps, ""))); err != nil {
		return nil, err
	}
	var out strings.Builder
	err = parsed.ExecuteTemplate(&out, name+".tmpl", choices)
	return []byte(out.String()), err
}

// quote uses JSON's strings, which are YAML's too.
func quote(text string) string {
	quoted, _ := plainjson.Line(text) // A string always encodes.
	return strings.TrimSpace(quoted)
}

// CINames lists the workflows in a checkout that a push or a pull request starts, as workflow_run names them.
func CINames(checkout fs.FS) (names, unreadable []string) {
	files, _ := fs.Glob(checkout, ".github/workflows/*.y*ml")
	for _, file := range files {
		var workflow struct {
			Name string
			On   yaml.Node
		}
		content, err := fs.ReadFile(checkout, file)
		if err != nil || yaml.Unmarshal(content, &workflow) != nil {
			unreadable = append(unreadable, file)
			continue
		}
		// The events are one word, a list, or a mapping's keys.
		checks := slices.ContainsFunc(append(workflow.On.Content, &workflow.On), func(node *yaml.Node) bool {
			return node.Value == "push" || node.Value == "pull_request" || node.Value == "pull_request_target"
		})
		name := cmp.Or(workflow.Name, file)
		if checks && path.Base(file) != VerifyWorkflow && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, unreadable
}
