package conversation

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/textfile"
)

// What a brief may hold of the code. It is about what the one turn costs that it saves.
const (
	maxFoundFiles = 30
	maxFoundBytes = 10 << 10
	// A larger file is given only in part.
	maxWholeFile = 4 << 10
)

// pointedAt lists the places that earlier roles named or read, most telling first. One without lines is a whole file.
func (r *Roles) pointedAt(brief role.Brief) (places []record.Lines) {
	var named []string
	if brief.Plan != nil {
		named, places = brief.Plan.Scope, excerpt.Cited(strings.Join(brief.Plan.Steps, "\n")+"\n"+brief.Plan.TestStrategy)
	}
	if brief.Triage != nil {
		named = slices.Concat(named, brief.Triage.Files)
	}
	for _, name := range named {
		if cited := excerpt.Cited(name); cited != nil && !r.Workspaces.Current.Base.Has(name) {
			places = append(places, cited...)
		} else {
			places = append(places, record.Lines{Path: name})
		}
	}
	if brief.Research != nil {
		for _, fact := range brief.Research.Findings {
			places = append(places, excerpt.Cited(fact.Evidence)...)
		}
	}
	cited := slices.Clone(places)
	for _, invocation := range slices.Backward(r.Log.Run.Invocations) {
		// A role that names the lines of a file has read more than mattered.
		for _, lines := range invocation.LinesRead {
			if !slices.ContainsFunc(cited, func(c record.Lines) bool {
				return c.Path == lines.Path && c.First < c.Last && c.First <= lines.Last && lines.First <= c.Last
			}) {
				places = append(places, lines)
			}
		}
		for _, file := range invocation.FilesRead {
			places = append(places, record.Lines{Path: file})
		}
	}
	for i := range places {
		places[i].Path = r.Workspaces.Current.Relative(places[i].Path)
	}
	return places
}

// namedByTask finds the files that may define the functions which the task names. That saves the first role a search.
func (r *Roles) namedByTask(ctx context.Context, tree string, names []string) (places []record.Lines, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	files, err := r.Workspaces.Current.Mentioning(ctx, tree, names...)
	for _, file := range files {
		if source.IsCode(path.Ext(file)) && len(places) < maxFoundFiles {
			places = append(places, record.Lines{Path: file})
		}
	}
	return places, err
}

// foundFile is one that a brief may quote. It has no lines if it is not text.
type foundFile struct {
	path, text string
	*excerpt.Picked
}

// found gives the lines at the places, as far as they fit. A large file without lines gives the functions that have the names.
// The lines of an edited file have moved.
func (r *Roles) found(places []record.Lines, names, edited []string) ([]role.Found, error) {
	root, err := os.OpenRoot(r.Workspaces.Current.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []foundFile
	room := maxFoundBytes
	for _, place := range places {
		i := slices.IndexFunc(files, func(f foundFile) bool { return f.path == place.Path })
		if i < 0 {
			info, err := root.Lstat(place.Path)
			if len(files) == maxFoundFiles || !r.Workspaces.Current.Base.Has(place.Path) || err != nil || !info.Mode().IsRegular() || r.Workspaces.Hides(place.Path) {
				continue
			}
			text := r.quotable(root, place.Path, info.Size())
			i, files = len(files), append(files, foundFile{place.Path, text, excerpt.Pick(text)})
		}
		file, parts := files[i], []record.Lines{excerpt.Around(files[i].text, place)}
		switch hasLines := func(other record.Lines) bool { return other.Path == place.Path && other.First > 0 }; {
		case place.First > 0 && !slices.Contains(edited, place.Path):
		case len(file.text) <= maxWholeFile && len(r.Log.Run.Invocations) > 0 && (slices.Contains(edited, place.Path) || !slices.ContainsFunc(places, hasLines)):
			parts = []record.Lines{{First: 1, Last: file.Len()}}
		default:
			parts = excerpt.Definitions(file.path, file.text, names)
		}
		for _, part := range parts {
			room -= file.Take(part.First, part.Last, room)
		}
	}
	var found []role.Found
	for _, file := range files {
		found = append(found, role.Found{Path: file.path, Lines: file.Len(), Parts: file.Parts()})
	}
	return found, nil
}

// quotable is a file's text, or empty. It is redacted whole, since a part could start in the middle of a key.
func (r *Roles) quotable(root *os.Root, file string, size int64) string {
	const largest = 1 << 20
	if size > largest {
		return ""
	}
	content, err := root.ReadFile(file)
	text, whole := textfile.Decode(content)
	if err != nil || !whole || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return ""
	}
	return r.Log.Redactor.String(text)
}
