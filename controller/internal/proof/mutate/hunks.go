// Package mutate makes the small edits of a change that its tests should notice. It does no I/O.
package mutate

import (
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/runtime/lazy"
)

// Part is a hunk that a test could be expected to catch.
type Part struct {
	source.Edit
	source.Hunk
	// Lines are those of the new version that are not idle. A removal has none.
	Lines []int
	// Rearranges is set when the hunk only moves code, or renames something in it.
	Rearranges bool
}

// Line is the one to point a person at, counted from 1.
func (p Part) Line() int {
	if len(p.Lines) > 0 {
		return p.Lines[0] + 1
	}
	return max(min(p.Hunk.New.Start+1, len(p.Edit.New.Lines)-1), 1)
}

// Parts leaves out the hunks that nobody would test.
func Parts(edits []source.Edit) (parts []Part) {
	type sides struct{ old, now []string }
	var all sides
	var each []sides
	for _, e := range edits {
		oldIdle, idle := e.Old.Idle(), e.New.Idle()
		for _, h := range e.Hunks {
			oldLines, lines := active(e.Old, oldIdle, h.Old), active(e.New, idle, h.New)
			s := sides{essence(e.Old, oldLines), essence(e.New, lines)}
			all.old, all.now = append(all.old, s.old...), append(all.now, s.now...)
			if squeeze(s.old) != squeeze(s.now) && !onlyDeclares(e, oldLines, lines) {
				parts, each = append(parts, Part{Edit: e, Hunk: h, Lines: lines}), append(each, s)
			}
		}
	}
	within := func(lines, others []string) bool {
		return !slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(others, line) })
	}
	for i, s := range each {
		// Code that leaves is replaced by a call of its new place.
		extracted := len(s.old) > 1 && len(s.now) == 1 && within(s.old[:len(s.old)-1], all.now)
		parts[i].Rearranges = within(s.old, all.now) && within(s.now, all.old) || extracted || renames(parts[i], s.old, s.now)
	}
	return parts
}

func active(f source.File, idle []bool, s source.Span) (lines []int) {
	for line := s.Start; line < min(s.End, len(idle)); line++ {
		if !idle[line] && !inMessage(f, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

var failing = lazy.Regexp(`\b(raise|throw)\b|\b(Errorf|errors\.New|panic!?|bail!|anyhow!)\(`)

// inMessage tells the later lines of a statement that words an error.
func inMessage(f source.File, line int) bool {
	parent := f.Parent(line)
	return parent >= 0 && failing().MatchString(f.Code[parent]) && strings.HasSuffix(strings.TrimSpace(f.Code[parent]), "(")
}

// essence is the lines without layout, types, and the wording of errors.
func essence(f source.File, lines []int) (texts []string) {
	for _, line := range lines {
		text := f.Plain[line]
		if at := failing().FindStringIndex(f.Code[line]); at != nil {
			if open := strings.Index(text[at[0]:], "("); open >= 0 {
				text = text[:at[0]+open]
			}
		}
		text = strings.Join(strings.Fields(f.Language.Annotation.ReplaceAllString(text, "$1$2")), " ")
		texts = append(texts, strings.ReplaceAll(text, "'", `"`))
	}
	return texts
}

var layout = lazy.Regexp(`("[^"]*")|[\s,;]+|[)\]}\s,;]+$`)

func squeeze(lines []string) string {
	return layout().ReplaceAllString(strings.Join(lines, ""), "$1")
}

var (
	declaration  = lazy.Regexp(`^\s*(const|let|var|static|use)\b|^\S`)
	defaultValue = lazy.Regexp(`[^=]= ?[^,)>]+`)
)

// onlyDeclares tells the removal of a definition, which nothing can miss once the code builds, and an edit to a signature's types.
func onlyDeclares(e source.Edit, oldLines, lines []int) bool {
	if !e.New.Language.Known {
		return false
	} else if len(lines) == 0 {
		return len(oldLines) == 0 || e.Old.Defines(oldLines[0]) || declaration().MatchString(e.Old.Code[oldLines[0]])
	}
	defaults := func(f source.File, lines []int) (values []string, ok bool) {
		for _, line := range lines {
			head := line
			if !f.Defines(head) {
				head = f.Parent(line)
			}
			if head < 0 || !f.Defines(head) || !f.Signature(head).Has(line) || f.Block(head).End == f.Signature(head).End {
				return nil, false
			}
			for _, value := range defaultValue().FindAllString(f.Plain[line], -1) {
				values = append(values, strings.TrimSpace(value[2:]))
			}
		}
		return values, true
	}
	before, wasSignature := defaults(e.Old, oldLines)
	after, isSignature := defaults(e.New, lines)
	return wasSignature && isSignature && slices.Equal(before, after)
}

var (
	token  = lazy.Regexp(`"[^"]*"|\.?\w+|\S`)
	isName = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

// renames reports whether the hunk only gives variables new names.
func renames(p Part, old, now []string) bool {
	before, after := token().FindAllString(strings.Join(old, " "), -1), token().FindAllString(strings.Join(now, " "), -1)
	if len(before) != len(after) {
		return false
	}
	for i := range before {
		assigns := func(tokens []string, name string) bool {
			at := slices.Index(tokens, name)
			return isName().MatchString(name) && at+1 < len(tokens) && slices.Contains([]string{"=", ":", "in", "of", ","}, tokens[at+1])
		}
		if before[i] != after[i] && (!assigns(before, before[i]) || !assigns(after, after[i]) || slices.Contains(after, before[i])) {
			return false
		}
	}
	return p.Edit.New.Language.Known
}
