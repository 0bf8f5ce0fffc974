package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

const (
	maxInstruction = 32 << 10
	// pathInstructions is the folder of the files that say in their front matter where they apply.
	pathInstructions = ".github/instructions/"
)

// instructions are the conventions for a role's work on these files and folders, the outermost first.
// They come from the base, so a change cannot instruct its own reviewer.
func (r *Roles) instructions(ctx context.Context, name string, places []string) (files []role.File, _ error) {
	if !r.Log.Run.Settings.Repository.Instructions {
		return nil, nil
	}
	base := r.Workspaces.Current.Base
	queue := instructionFiles(base.Paths, places)
	for next := 0; next < len(queue); next++ {
		file := queue[next]
		text, err := r.readInstructions(ctx, file)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(file, pathInstructions) {
			scope, body := readFrontMatter(text)
			if text = body; !scope.applies(name, base.Paths, places) {
				continue
			}
		}
		// CLAUDE.md often only brings in another file.
		for _, mention := range imports().FindAllStringSubmatch(text, -1) {
			if imported := path.Join(path.Dir(file), mention[1]); base.Has(imported) && !slices.Contains(queue, imported) {
				queue = append(queue, imported)
			}
		}
		// One is often a link to another.
		if text = strings.TrimSpace(text); imports().ReplaceAllString(text, "") != "" && !slices.ContainsFunc(files, func(f role.File) bool { return f.Text == text }) {
			files = append(files, role.File{Path: file, Text: text})
		}
	}
	return files, nil
}

var imports = lazy.Regexp(`(?:^|\s)@(\S+\.md)\b`)

// withInstructions has a tool's answer bring the conventions for a file that the brief did not foresee, once.
func (r *Roles) withInstructions(tools []agent.Tool, name string, shown []role.File) []agent.Tool {
	tools, asked := slices.Clone(tools), map[string]bool{}
	for i, tool := range tools {
		if !slices.Contains([]string{"view", "create", "edit"}, tool.Name) {
			continue
		}
		tools[i].Call = func(ctx context.Context, encoded json.RawMessage) (string, error) {
			var args struct{ Path string }
			answer, err := tool.Call(ctx, encoded)
			if err != nil || json.Unmarshal(encoded, &args) != nil || asked[args.Path] {
				return answer, err
			}
			asked[args.Path] = true
			// The call has worked, and the reviewer gets them anyway.
			files, _ := r.instructions(ctx, name, []string{r.Workspaces.Current.Relative(args.Path)})
			for _, file := range files {
				if !slices.Contains(shown, file) {
					shown, answer = append(shown, file), answer+"\n\nRepository instructions that apply to this file, from "+file.Path+":\n"+markdown.Fence(file.Text)
				}
			}
			return answer, nil
		}
	}
	return tools
}

func instructionFiles(paths, places []string) (files []string) {
	for _, file := range paths {
		folder, name := path.Split(file)
		switch {
		case strings.EqualFold(name, "AGENTS.md") || strings.EqualFold(name, "CLAUDE.md"):
			if folder == "" || folder == ".claude/" || slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(place+"/", folder) }) {
				files = append(files, file)
			}
		case strings.EqualFold(file, ".github/copilot-instructions.md"), strings.HasPrefix(file, pathInstructions) && strings.HasSuffix(strings.ToLower(name), ".instructions.md"):
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return files
}

// baseFile names its tree, as a run's base can move.
type baseFile struct{ tree, path string }

// readBaseFile asks git once, since the same conventions apply to most files that a role touches.
func (r *Roles) readBaseFile(ctx context.Context, file string) ([]byte, error) {
	const readLimit = 1 << 20
	if r.Workspaces.Hides(file) {
		return nil, nil
	}
	key := baseFile{r.Workspaces.Current.BaseTree, file}
	if content, known := r.baseFiles[key]; known {
		return content, nil
	}
	content, err := r.Workspaces.Current.ReadFile(ctx, key.tree, file, readLimit)
	if err != nil {
		return nil, err
	}
	if r.baseFiles == nil {
		r.baseFiles = map[baseFile][]byte{}
	}
	r.baseFiles[key] = content
	return content, nil
}

func (r *Roles) readInstructions(ctx context.Context, file string) (string, error) {
	content, err := r.readBaseFile(ctx, file)
	if errors.Is(err, workspace.ErrTooLarge) {
		r.Log.Warn(file + " is over 1 MiB, and was not shown to the roles")
		return "", nil
	} else if err != nil {
		return "", err
	}
	text, err := taskfile.Decode(content)
	if !utf8.ValidString(text) {
		r.Log.Warn(file + " is not UTF-8, so the roles saw only its ASCII: save it as UTF-8")
	}
	if len(text) > maxInstruction {
		r.Log.Warn(fmt.Sprintf("%s is over %d KiB, so the roles saw only its start and end", file, maxInstruction>>10))
	}
	if strings.HasPrefix(file, pathInstructions) {
		if scope, _ := readFrontMatter(text); len(scope.patterns) == 0 {
			r.Log.Warn(file + " has no applyTo in its front matter, so no role is shown it")
		}
	}
	return toolbox.Clip(r.Log.Redactor.String(text), maxInstruction), err
}

// scope is where path-specific instructions apply.
type scope struct {
	patterns []string
	// excluded is the kind of agent that they are not for.
	excluded string
}

var (
	frontMatter = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\z)`)
	// It is not read as YAML, in which the common applyTo: **/*.go is an error.
	applyTo      = lazy.Regexp(`(?mi)^applyTo:(.*(?:\n[ \t\]-].*)*)`)
	comment      = lazy.Regexp(`\s#.*`)
	excludeAgent = lazy.Regexp(`(?mi)^excludeAgent:(.*(?:\n\s*- .*)*)`)
	pattern      = lazy.Regexp(`(?:\{[^}]*\}|\[[\w!^-]+\]|[^\s,"'\[\]{])+`)
)

func readFrontMatter(text string) (s scope, body string) {
	matter := frontMatter().FindStringSubmatch(text)
	if matter == nil {
		return s, text
	}
	if list := applyTo().FindStringSubmatch(matter[1]); list != nil {
		s.patterns = slices.DeleteFunc(pattern().FindAllString(comment().ReplaceAllString(list[1], ""), -1), func(word string) bool { return strings.Trim(word, "->|") == "" })
	}
	if agent := excludeAgent().FindStringSubmatch(matter[1]); agent != nil {
		s.excluded = strings.ToLower(agent[1])
	}
	return s, text[len(matter[0]):]
}

func (s scope) applies(name string, paths, places []string) bool {
	if name == role.Reviewer && strings.Contains(s.excluded, "code-review") || name != role.Reviewer && strings.Contains(s.excluded, "-agent") {
		return false
	}
	// A folder stands for its files, except the root: a plan may take that in for want of a better scope.
	folders := slices.DeleteFunc(slices.Clone(places), func(place string) bool { return place == "." })
	files := append(slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !gate.Within(folders, file) }), folders...)
	return slices.ContainsFunc(s.patterns, func(pattern string) bool {
		return slices.Contains([]string{"*", "**", "**/*"}, pattern) ||
			slices.ContainsFunc(files, func(file string) bool {
				return doublestar.MatchUnvalidated(path.Clean(strings.TrimPrefix(pattern, "/"))+"{,/**}", file)
			})
	})
}
