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

	"gh-factory/controller"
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
	Kind, Path, OldPath, Text string
	Old, New                  int
	Findings                  []record.Finding
}

// attemptIn is the one that the query names, by its number or by a finding that it shows, or else the run's change.
func attemptIn(run *record.Run, query url.Values) *record.Attempt {
	for _, f := range listFindings(run) {
		if f.ID == query.Get("finding") && f.ShownOn != nil {
			return f.ShownOn
		}
	}
	if number := numberIn(query, "attempt"); number > 0 && number <= len(run.Attempts) && run.Attempts[number-1].Patch != "" {
		return &run.Attempts[number-1]
	}
	return run.Candidate()
}

// listedFinding has the place that it has in the run's change. ShownOn is nil when no diff has its file.
type listedFinding struct {
	record.Finding
	ShownOn *record.Attempt
}

func listFindings(run *record.Run) (all []listedFinding) {
	for i, f := range controller.FindingsIn(run, run.Candidate()) {
		attempt, path := run.Candidate(), f.Path
		if f.Outdated || f.Status != record.FindingOpen {
			attempt, path = run.RaisedOn(run.Findings[i]), run.Findings[i].Path
			f.FindingState, f.Outdated = run.Findings[i].FindingState, f.Outdated && f.Status == record.FindingOpen
		}
		if attempt != nil && !slices.Contains(attempt.Files, path) {
			attempt = nil
		}
		all = append(all, listedFinding{f, attempt})
	}
	return all
}

// diffOf has the findings that were raised on the attempt, and on the run's change also all that are open.
func diffOf(run *record.Run, attempt *record.Attempt, folder *os.Root, query url.Values) *diffView {
	if attempt == nil {
		return nil
	}
	rows, err := readRows(folder, attempt.Patch)
	number, findings := numberIn(query, "page"), slices.DeleteFunc(controller.FindingsIn(run, attempt), func(f record.Finding) bool {
		return run.RaisedOn(f) != attempt && (attempt != run.Candidate() || f.Status != record.FindingOpen)
	})
	for _, f := range findings {
		if i := placeOf(rows, f); i >= 0 {
			if rows[i].Findings = append(rows[i].Findings, f); f.ID == query.Get("finding") && number == 0 {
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

// placeOf is the finding's line, or else its file's heading, or -1.
func placeOf(rows []row, f record.Finding) int {
	path := strings.TrimPrefix(f.Path, "./")
	if i := slices.IndexFunc(rows, func(r row) bool { return r.New == f.Line && r.Path == path }); i >= 0 && !f.Outdated {
		return i
	}
	return slices.IndexFunc(rows, func(r row) bool { return r.Path == path || r.OldPath == path && path != "" })
}

func readRows(folder *os.Root, name string) ([]row, error) {
	patch, _, err := openRegular(folder, name)
	if err != nil {
		return nil, err
	}
	defer patch.Close()
	data, readErr := io.ReadAll(io.LimitReader(patch, patchBytes))
	rows, err := parseRows(data)
	return rows, cmp.Or(readErr, err)
}

func parseRows(patch []byte) ([]row, error) {
	data, cutErr := wholeFiles(patch)
	files, _, err := gitdiff.Parse(bytes.NewReader(data))
	var rows []row
	for _, file := range files {
		path := cmp.Or(file.NewName, file.OldName)
		rows = append(rows, row{Kind: "file", Path: path, OldPath: file.OldName, Text: describe(file)})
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
	return rows, cmp.Or(cutErr, err)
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
