package source

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// testBlocks are the tests that stand among the code, as Rust's modules of unit tests do.
func (f File) testBlocks() (blocks []Span) {
	for line := 0; line < len(f.Code); line++ {
		if !f.Language.inlineTest.MatchString(f.Code[line]) {
			continue
		}
		head := line
		for head+1 < len(f.Code) && strings.HasSuffix(strings.TrimSpace(f.Code[head]), "]") {
			head++
		}
		blocks = append(blocks, Span{line, f.Block(head).End})
		line = blocks[len(blocks)-1].End - 1
	}
	return blocks
}

func (f File) inlineTests() []bool {
	marked := make([]bool, len(f.Code))
	for _, block := range f.testBlocks() {
		block.mark(marked)
	}
	return marked
}

// doc is where a definition's documentation stands, or would. The file's own has no name.
type doc struct {
	Span
	// key tells definitions of one name apart.
	name, key string
	hasTest   bool
}

var docLine = lazy.Regexp(`^\s*//[/!]`)

func (f File) docs() (docs []doc) {
	inTests, seen := f.inlineTests(), map[string]int{}
	add := func(name string, s Span) {
		seen[name]++
		docs = append(docs, doc{s, name, fmt.Sprint(name, " ", seen[name]), slices.ContainsFunc(f.Lines[s.Start:s.End], f.Language.doctest.MatchString)})
	}
	// below takes the lines that are all comment.
	below := func(start int) Span {
		s := Span{start, start}
		for next := start; next < len(f.Code) && f.blank(next) && (f.Language.Indented || !strings.HasPrefix(strings.TrimSpace(f.Lines[next]), "///")); next++ {
			if strings.TrimSpace(f.Lines[next]) != "" {
				s.End = next + 1
			}
		}
		return s
	}
	add("", below(0))
	for line := range f.Code {
		previous := docs[len(docs)-1]
		switch name := f.definedAt(line); {
		case name == "" || inTests[line] || f.inText[line] || line < previous.End:
		case f.Language.Indented:
			add(name, below(f.Signature(line).End))
		default:
			end := max(f.attributesOf(line), previous.End)
			start := end
			for start > previous.End && docLine().MatchString(f.Lines[start-1]) {
				start--
			}
			add(name, Span{start, end})
		}
	}
	return docs
}

// Tests is the file with only the tests that stand among its code, each on its own lines. A doctest is written out as code.
func (f File) Tests(doctests bool) File {
	lines := make([]string, len(f.Lines))
	for _, block := range f.testBlocks() {
		copy(lines[block.Start:], f.Lines[block.Start:block.End])
	}
	for _, d := range f.docs() {
		inside, runs := false, true
		for line := d.Start; line < d.End && d.hasTest && doctests; line++ {
			text := docLine().ReplaceAllString(f.Lines[line], "")
			marked, ends := f.Language.doctest.MatchString(text), strings.Trim(text, " \t\r\"'") == ""
			if f.Language.Indented {
				inside = marked || inside && !ends
			} else if marked {
				inside, runs = !inside, !f.Language.Skip.MatchString(text)
			}
			if inside && runs {
				lines[line] = strings.ReplaceAll(text, "```", "")
			}
		}
	}
	return Parse(f.Path, strings.Join(lines, "\n"))
}

// WithoutTests is the file without the blocks of tests that stand among its code.
func (f File) WithoutTests() File {
	text, _ := f.Graft(Parse(f.Path, ""), false)
	return Parse(f.Path, text)
}

// Graft gives the file the inline tests of another version, in the place of its own.
// orphans are the definitions that it lacks, and whose doctests therefore have no place.
func (f File) Graft(other File, doctests bool) (text string, orphans []string) {
	// Each line is replaced by those that are listed for it.
	parts := make([][]string, len(f.Lines)+1)
	for line := range f.Lines {
		parts[line] = f.Lines[line : line+1]
	}
	var blocks []string
	for i, block := range other.testBlocks() {
		blocks = append(append(blocks, make([]string, min(i, 1))...), other.Lines[block.Start:block.End]...)
	}
	own := f.testBlocks()
	for _, block := range own {
		clear(parts[block.Start:block.End])
	}
	if len(own) > 0 {
		parts[own[len(own)-1].Start] = blocks
	} else if len(blocks) > 0 {
		parts[len(f.Lines)] = append(blocks, "")
	}
	mine := f.docs()
	for _, theirs := range other.docs() {
		switch i := slices.IndexFunc(mine, func(d doc) bool { return d.key == theirs.key }); {
		case !doctests:
		case i >= 0 && (theirs.hasTest || mine[i].hasTest):
			clear(parts[mine[i].Start:mine[i].End])
			parts[mine[i].Start] = slices.Concat(other.Lines[theirs.Start:theirs.End], parts[mine[i].Start])
		case i < 0 && theirs.hasTest:
			orphans = append(orphans, theirs.name)
		}
	}
	return strings.Join(slices.Concat(parts...), "\n"), orphans
}
