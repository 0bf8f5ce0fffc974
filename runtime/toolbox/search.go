package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/jsonschema-go/jsonschema"
)

// pathList is one path or several, since models send both.
type pathList []string

func (p *pathList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*p = pathList{""}
		return json.Unmarshal(data, &(*p)[0])
	}
	return json.Unmarshal(data, (*[]string)(p))
}

func pathListSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Description: "Folders or files to search; default: the repository",
		AnyOf:       []*jsonschema.Schema{{Type: "string"}, {Type: "array", Items: &jsonschema.Schema{Type: "string"}}},
	}
}

func withSearchDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Minute, errors.New("the search took over a minute: narrow it with paths or a glob"))
}

// nameFilter selects files as ripgrep's globs do: a pattern without a slash
// matches a name at any depth, and a leading ! inverts it.
type nameFilter struct {
	pattern           string
	anyDepth, inverts bool
}

func (t *Toolbox) newNameFilter(glob string) (nameFilter, error) {
	positive, inverts := strings.CutPrefix(glob, "!")
	pattern := positive
	if path.IsAbs(positive) {
		var inside bool
		if pattern, inside = t.relative(positive); !inside {
			return nameFilter{}, fmt.Errorf("%s is outside the repository: use a pattern relative to its root", glob)
		}
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	// Matching tries every combination of alternatives, and cannot be interrupted.
	if !doublestar.ValidatePattern(pattern) || strings.Count(pattern, "{") > 6 {
		return nameFilter{}, fmt.Errorf("%q is not a valid glob: close every [ and {, use at most six {} groups, and escape a literal one with \\", glob)
	}
	return nameFilter{strings.TrimPrefix(pattern, "./"), !strings.Contains(positive, "/"), inverts}, nil
}

// accepts tries a path both from the root and from the folder being searched.
func (f nameFilter) accepts(folder, name string) bool {
	matches := func(name string) bool { return doublestar.MatchUnvalidated(f.pattern, name) }
	matched := f.pattern == "" || matches(name) || matches(strings.TrimPrefix(name, folder+"/")) || f.anyDepth && matches(path.Base(name))
	return matched != f.inverts
}

// candidates lists, sorted, the files in paths that glob accepts. Their folders
// are free of symlinks and of .git; the files themselves are not checked.
func (t *Toolbox) candidates(ctx context.Context, paths pathList, glob string) ([]string, error) {
	filter, err := t.newNameFilter(glob)
	if err != nil {
		return nil, err
	}
	listed, err := t.options.Files(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the repository's files: %w", err)
	}
	if len(paths) == 0 {
		paths = pathList{"."}
	}
	var names []string
	direct := map[string]bool{}
	for _, given := range paths {
		place, err := t.resolve(given)
		if err != nil {
			return nil, err
		}
		files, err := t.filesIn(ctx, place, listed)
		if err != nil {
			return nil, err
		}
		for _, name := range files {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			if !filter.accepts(place, name) || isGitDir(path.Base(name)) || t.options.Hidden(name) {
				continue
			}
			// A folder that git lists may since have become a symlink.
			folder := path.Dir(name)
			if _, checked := direct[folder]; !checked {
				resolved, err := t.resolve(folder)
				direct[folder] = err == nil && resolved == folder
			}
			if direct[folder] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// filesIn returns the listed files in a place. A folder that has none is an
// ignored one, which the model asked for by name, so it is walked.
func (t *Toolbox) filesIn(ctx context.Context, place string, listed []string) ([]string, error) {
	info, err := t.root.Lstat(place)
	switch {
	case err != nil:
		return nil, fileError(place, err)
	case !info.IsDir():
		return []string{place}, nil
	case place == ".":
		return listed, nil
	}
	var files []string
	for _, name := range listed {
		if rest, inside := strings.CutPrefix(name, place+"/"); inside && rest != "" {
			files = append(files, name)
		}
	}
	if len(files) > 0 {
		return files, nil
	}
	err = fs.WalkDir(t.root.FS(), place, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && isGitDir(entry.Name()) {
			return fs.SkipDir
		}
		if !entry.IsDir() {
			files = append(files, name)
		}
		return context.Cause(ctx)
	})
	return files, err
}

// results collects a search's lines until they reach a limit.
type results struct {
	text     strings.Builder
	lines    int
	maxLines int
	maxBytes int
	full     bool
}

func newResults(ctx context.Context, maxLines int) results {
	return results{maxLines: maxLines, maxBytes: roomFor(ctx) - (maxOutput - maxBody)}
}

func (r *results) add(line string) {
	r.full = r.full || r.text.Len()+len(line) >= r.maxBytes || r.maxLines > 0 && r.lines == r.maxLines
	if !r.full {
		r.text.WriteString(line + "\n")
		r.lines++
	}
}

// answer gives a program no note among the lines, and no part that it could take for the whole.
func (r *results) answer(ctx context.Context, notes string) (string, error) {
	switch {
	case inProgram(ctx) && r.full && r.lines != r.maxLines:
		return "", errors.New("there are too many results: narrow the search")
	case inProgram(ctx):
		return r.text.String(), nil
	case r.full:
		return fmt.Sprintf("%s[Stopped after %d lines; there are more. Narrow the search.]\n%s", &r.text, r.lines, notes), nil
	}
	return cmp.Or(r.text.String(), "No matches.\n") + notes, nil
}
