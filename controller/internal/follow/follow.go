// Package follow moves a finding with its line, from the attempt that it was raised on to another.
package follow

import (
	"os"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"gh-factory/controller/record"
)

// Findings are the run's, with their places as they are in the attempt's tree. One whose line is gone is outdated.
// It reads only the stored patches, so it needs no clone, and serves a record of any age.
func Findings(run *record.Run, to *record.Attempt) []record.Finding {
	findings, patches := slices.Clone(run.Findings), map[string][]*gitdiff.File{}
	read := func(attempt *record.Attempt) []*gitdiff.File {
		if _, known := patches[attempt.Patch]; !known {
			patches[attempt.Patch] = readPatch(run.Dir, attempt.Patch)
		}
		return patches[attempt.Patch]
	}
	for i := range findings {
		f := &findings[i]
		if from := run.RaisedOn(*f); f.Path != "" && from != nil && to != nil && from.Tree != to.Tree {
			before, after := read(from), read(to)
			f.Outdated = before == nil || after == nil || !move(&f.FindingState, before, after, from.Parent == to.Parent)
		}
	}
	return findings
}

// readPatch is nil for a patch that cannot be read.
func readPatch(dir, name string) []*gitdiff.File {
	patch, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil
	}
	defer patch.Close()
	files, _, _ := gitdiff.Parse(patch) // The files before a damaged one are still right.
	return files
}

// move reports whether the place is in both trees. Each is a base with a patch.
func move(f *record.FindingState, before, after []*gitdiff.File, sameBase bool) bool {
	was := &gitdiff.File{OldName: f.Path}
	if i := slices.IndexFunc(before, func(file *gitdiff.File) bool { return file.NewName == f.Path }); i >= 0 {
		was = before[i]
	}
	is := &gitdiff.File{NewName: was.OldName}
	if i := slices.IndexFunc(after, func(file *gitdiff.File) bool {
		return file.NewName == f.Path || was.OldName != "" && file.OldName == was.OldName
	}); i >= 0 {
		is = after[i]
	}
	if is.NewName == "" {
		return false
	}
	line := f.Line
	if line > 0 {
		if line = moveLine(line, linesOf(was), linesOf(is), sameBase); line == 0 {
			return false
		}
	}
	f.Path, f.Line = is.NewName, line
	return true
}

// line is one that a patch shows. Its number in the base is 0 if it is added, and that in the tree is 0 if it is deleted.
type line struct {
	base, tree int
	text       string
}

func linesOf(file *gitdiff.File) (lines []line) {
	for _, hunk := range file.TextFragments {
		base, tree := int(hunk.OldPosition), int(hunk.NewPosition)
		for _, shown := range hunk.Lines {
			l := line{text: strings.TrimSpace(shown.Line)}
			if shown.Old() {
				l.base, base = base, base+1
			}
			if shown.New() {
				l.tree, tree = tree, tree+1
			}
			lines = append(lines, l)
		}
	}
	return lines
}

// moveLine gives 0 for a line that is gone, or that cannot be told from others.
func moveLine(number int, before, after []line, sameBase bool) int {
	inBase, inTree := func(l line) int { return l.base }, func(l line) int { return l.tree }
	if base := renumber(number, before, inTree, inBase); base > 0 && sameBase {
		if moved := renumber(base, after, inBase, inTree); moved > 0 {
			return moved
		}
	}
	deleted := func(l line) bool { return l.tree == 0 }
	before, after = slices.DeleteFunc(before, deleted), slices.DeleteFunc(after, deleted)
	if at := slices.IndexFunc(before, func(l line) bool { return l.tree == number }); at >= 0 {
		return byText(before, at, after, sameBase)
	}
	return 0
}

// renumber takes a line's number from one side of a patch to the other.
func renumber(number int, lines []line, from, to func(line) int) int {
	shift := 0
	for _, l := range lines {
		switch {
		case from(l) == number:
			return to(l)
		case from(l) > number:
			return number + shift
		case from(l) == 0:
			shift++
		case to(l) == 0:
			shift--
		}
	}
	return number + shift
}

// byText finds the line with the same words, and among several the one with the most of the same neighbours.
func byText(before []line, at int, after []line, sameBase bool) (number int) {
	const farthest = 20
	best := -1
	for i, candidate := range after {
		// On one base, a line that neither patch touches is known not to be the one.
		if candidate.text != before[at].text || sameBase && candidate.base > 0 {
			continue
		}
		score := 0
		for _, step := range []int{-1, 1} {
			for d := step; d*step <= farthest && min(at, i)+d >= 0 && at+d < len(before) && i+d < len(after) && before[at+d].text == after[i+d].text; d += step {
				score++
			}
		}
		if score > best {
			best, number = score, candidate.tree
		} else if score == best {
			number = 0
		}
	}
	return number
}
