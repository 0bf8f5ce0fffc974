package dashboard

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"gh-factory/controller/record"
)

const (
	rowsOnPage  = 1000
	longestLine = 1000
	patchBytes  = 16 << 20
	mostLines   = 100_000
)

// diffView is a page of an attempt's patch.
type diffView struct {
	Attempt *record.Attempt
	Rows    []row
	Pager   pager
	Error   error
}

// row is a line of a diff. Its Kind is file, hunk, add, del or same.
type row struct {
	Kind, Path, Text string
	Old, New         int
	Findings         []record.Finding
}

// diffOf shows the attempt that the query names, by its number or by a finding about it, or else the run's change.
func diffOf(run *record.Run, folder *os.Root, query url.Values) *diffView {
	wanted, number := query.Get("finding"), numberIn(query, "page")
	isWanted := func(f record.Finding) bool { return f.ID == wanted }
	attempt := run.Candidate()
	for i, a := range run.Attempts {
		if a.Patch != "" && (a.Number == numberIn(query, "attempt") || slices.ContainsFunc(findingsOn(run, &a), isWanted)) {
			attempt = &run.Attempts[i]
			break
		}
	}
	if attempt == nil {
		return nil
	}
	rows, err := readRows(folder, attempt.Patch)
	findings := findingsOn(run, attempt)
	if attempt == run.Candidate() {
		for _, f := range run.OpenFindings() {
			if !slices.ContainsFunc(findings, func(shown record.Finding) bool { return shown.ID == f.ID }) {
				findings = append(findings, f)
			}
		}
	}
	for _, f := range findings {
		if i := placeOf(rows, f); i >= 0 {
			if rows[i].Findings = append(rows[i].Findings, f); isWanted(f) && number == 0 {
				number = i/rowsOnPage + 1
			}
		}
	}
	view := &diffView{Attempt: attempt, Error: err}
	view.Rows, view.Pager = paginate(rows, rowsOnPage, number, url.Values{"attempt": {fmt.Sprint(attempt.Number)}}, "Lines")
	if len(view.Rows) > 0 && view.Rows[0].Kind != "file" {
		view.Rows = slices.Insert(slices.Clone(view.Rows), 0, row{Kind: "file", Path: view.Rows[0].Path, Text: "continued"})
	}
	return view
}

// findingsOn are those that were raised on the attempt, whose lines are of its tree.
func findingsOn(run *record.Run, attempt *record.Attempt) []record.Finding {
	return slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool {
		return len(f.History) == 0 || f.History[0].Attempts != attempt.Number
	})
}

// placeOf is the finding's line, or else its file's heading, or -1.
func placeOf(rows []row, f record.Finding) int {
	path := strings.TrimPrefix(f.Path, "./")
	if i := slices.IndexFunc(rows, func(r row) bool { return r.New == f.Line && r.Path == path }); i >= 0 {
		return i
	}
	return slices.IndexFunc(rows, func(r row) bool { return r.Path == path })
}

func readRows(folder *os.Root, name string) ([]row, error) {
	patch, _, err := openRegular(folder, name)
	if err != nil {
		return nil, err
	}
	defer patch.Close()
	data, readErr := io.ReadAll(io.LimitReader(patch, patchBytes))
	data, cutErr := wholeFiles(data)
	files, _, err := gitdiff.Parse(bytes.NewReader(data))
	var rows []row
	for _, file := range files {
		path := cmp.Or(file.NewName, file.OldName)
		rows = append(rows, row{Kind: "file", Path: path, Text: describe(file)})
		for _, hunk := range file.TextFragments {
			rows = append(rows, row{Kind: "hunk", Path: path, Text: hunk.Header()})
			before, after := int(hunk.OldPosition), int(hunk.NewPosition)
			for _, line := range hunk.Lines {
				r := row{Kind: "same", Path: path, Text: strings.TrimRight(line.Line, "\r\n")}
				if line.Old() {
					r.Old, before = before, before+1
				} else {
					r.Kind = "add"
				}
				if line.New() {
					r.New, after = after, after+1
				} else {
					r.Kind = "del"
				}
				rows = append(rows, r)
			}
		}
	}
	return rows, cmp.Or(readErr, cutErr, err)
}

// wholeFiles keeps the files that fit in mostLines, since a short line takes many times its size to hold.
func wholeFiles(patch []byte) ([]byte, error) {
	var lines, offset, fileStart int
	for line := range bytes.Lines(patch) {
		if bytes.HasPrefix(line, []byte("diff --git ")) {
			fileStart = offset
		}
		if lines, offset = lines+1, offset+len(line); lines > mostLines {
			return patch[:fileStart], fmt.Errorf("it has more than %d lines", mostLines)
		}
	}
	return patch, nil
}

func describe(file *gitdiff.File) string {
	var notes []string
	switch {
	case file.IsNew:
		notes = append(notes, "new")
	case file.IsDelete:
		notes = append(notes, "deleted")
	case file.IsRename:
		notes = append(notes, "renamed from "+file.OldName)
	}
	if file.NewMode != 0 && (file.NewMode != 0o100644 || !file.IsNew) && file.NewMode != file.OldMode {
		notes = append(notes, fmt.Sprintf("mode %o", uint32(file.NewMode)))
	}
	if file.IsBinary {
		notes = append(notes, "binary")
	}
	return strings.Join(notes, ", ")
}

// Tokens is the line in colours. It says so when it cuts one short.
func (r row) Tokens() []token {
	if shown := fmt.Sprintf("%.*s", longestLine, r.Text); len(shown) < len(r.Text) {
		return append(highlight(r.Path, shown), token{"cut", fmt.Sprintf(" … %d more bytes in the patch", len(r.Text)-len(shown))})
	}
	return highlight(r.Path, r.Text)
}
