package source

import "slices"

// Hunk is a run of lines that replaces another. Either may be empty.
type Hunk struct{ Old, New Span }

// Edit is a file before and after a change.
type Edit struct {
	Old, New File
	Hunks    []Hunk
}

// Added lists the new version's lines that the change wrote.
func (e Edit) Added() (lines []int) {
	for _, h := range e.Hunks {
		for line := h.New.Start; line < h.New.End; line++ {
			lines = append(lines, line)
		}
	}
	return lines
}

// Touched lists the new version's functions that the change wrote or edited.
func (e Edit) Touched() []Function {
	return slices.DeleteFunc(e.New.Functions(), func(f Function) bool {
		return !slices.ContainsFunc(e.Hunks, func(h Hunk) bool { return h.New.Start < f.End && h.New.End > f.Start })
	})
}

// Undo is the new version without one hunk.
func (e Edit) Undo(h Hunk) string { return e.New.With(h.New, e.Old.Lines[h.Old.Start:h.Old.End]...) }
