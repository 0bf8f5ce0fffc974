// Package source reads code of any language as far as a proof needs to: by its comments, its strings and its indentation.
// It does no I/O, and parses no grammar, so what it cannot make out it leaves alone.
package source

import (
	"path"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// File is a version of a file. Its three lists of lines have the same lengths and columns.
type File struct {
	Path     string
	Language *Language
	// Lines are as written. Plain has blanks for comments, and Code also has underscores for what strings hold.
	Lines, Plain, Code []string
	// inText marks the lines that begin inside a string.
	inText []bool
}

// Span is a range of lines, counted from 0 and without its end.
type Span struct{ Start, End int }

// Line is the span of one line.
func Line(line int) Span { return Span{line, line + 1} }

// Len counts the span's lines.
func (s Span) Len() int { return s.End - s.Start }

// Has reports whether the line is in the span.
func (s Span) Has(line int) bool { return s.Start <= line && line < s.End }

// mark sets the span's lines in a list that has a place for each line of the file.
func (s Span) mark(lines []bool) {
	for line := s.Start; line < s.End; line++ {
		lines[line] = true
	}
}

// codeIn is a span's Code as one text.
func (f File) codeIn(s Span) string { return strings.Join(f.Code[s.Start:s.End], "\n") }

// Parse takes any text.
func Parse(file, content string) File {
	f := File{Path: file, Language: languageOf(path.Ext(file)), Lines: strings.Split(content, "\n")}
	f.inText = make([]bool, len(f.Lines))
	plain, code := []byte(content), []byte(content)
	fill := func(text []byte, with byte) {
		for i := range text {
			if text[i] != '\n' {
				text[i] = with
			}
		}
	}
	if strings.HasPrefix(content, "\uFEFF") {
		fill(plain[:3], ' ')
		fill(code[:3], ' ')
	}
	line, counted := 0, 0
	for _, at := range f.Language.token.FindAllStringSubmatchIndex(content, -1) {
		start, end := at[0], at[1]
		line, counted = line+strings.Count(content[counted:start], "\n"), start
		switch token := content[start:end]; {
		case at[2] >= 0 && f.Language.directive.MatchString(token):
		case at[2] >= 0:
			fill(plain[start:end], ' ')
			fill(code[start:end], ' ')
		case f.Language.Indented && standsAlone(code[:start], token):
			start = strings.LastIndexByte(content[:start], '\n') + 1
			fill(plain[start:end], ' ')
			fill(code[start:end], ' ')
		default:
			fill(code[start+strings.IndexAny(token, "\"'`/")+1:end-1], '_')
			Span{line + 1, line + 1 + strings.Count(token, "\n")}.mark(f.inText)
		}
	}
	f.Plain, f.Code = strings.Split(string(plain), "\n"), strings.Split(string(code), "\n")
	return f
}

var docstringPlace = lazy.Regexp(`(\A|[^\s(,\[{=+\\])\s*\n[ \t]*[rR]?\z|\A\s*[rR]?\z`)

// standsAlone tells a docstring from a string that is part of an expression.
func standsAlone(before []byte, token string) bool {
	const lookBack = 400
	return (strings.HasPrefix(token, `"""`) || strings.HasPrefix(token, `'''`)) && docstringPlace().Match(before[max(len(before)-lookBack, 0):])
}

// With is the text with other lines in the place of a span.
func (f File) With(s Span, lines ...string) string {
	return strings.Join(slices.Concat(f.Lines[:s.Start], lines, f.Lines[s.End:]), "\n")
}

// Statement is a span's code on one line, without its comments.
func (f File) Statement(s Span) string {
	return strings.Join(strings.Fields(strings.Join(f.Plain[s.Start:s.End], " ")), " ")
}

// SameCode reports whether two versions differ in comments and layout alone.
func SameCode(a, b File) bool {
	essence := func(f File) (lines []string) {
		for i, line := range f.Plain {
			switch text := strings.TrimSpace(line); {
			case f.inText[i] || i+1 < len(f.inText) && f.inText[i+1]:
				lines = append(lines, line)
			case text != "" && f.Language.Indented:
				lines = append(lines, line[:f.indent(i)]+text)
			case text != "":
				lines = append(lines, text)
			}
		}
		return lines
	}
	code := essence(a)
	// The comments of a cgo file are C.
	return a.Language.Known && len(code) > 0 && !slices.Contains(code, `import "C"`) && slices.Equal(code, essence(b))
}

var (
	literal = lazy.Regexp(`"_*"|'_*'|\x60_*\x60|/_+/|\b\d[\w.]*`)
	name    = lazy.Regexp(`[A-Za-z_]\w*`)
	call    = lazy.Regexp(`([A-Za-z_]\w*)!?\(`)
)

// Literals are the numbers and strings of a span, without their quotes.
func (f File) Literals(s Span) (values []string) {
	for i := s.Start; i < s.End; i++ {
		values = append(values, f.literalsIn(i, 0, len(f.Code[i]))...)
	}
	return values
}

func (f File) literalsIn(line, from, to int) (values []string) {
	for _, at := range literal().FindAllStringIndex(f.Code[line][from:to], -1) {
		values = append(values, unquoted(f.Plain[line][from+at[0]:from+at[1]]))
	}
	return values
}

func unquoted(value string) string {
	if strings.ContainsAny(value[:1], "\"'`/") {
		return value[1 : len(value)-1]
	}
	return value
}

// Names are the identifiers and keywords of a span.
func (f File) Names(s Span) []string {
	return name().FindAllString(literal().ReplaceAllString(f.codeIn(s), " "), -1)
}

// Calls are the names that a span calls.
func (f File) Calls(s Span) (names []string) {
	for _, match := range call().FindAllStringSubmatch(f.codeIn(s), -1) {
		names = append(names, match[1])
	}
	return names
}

// All is the span of the whole file.
func (f File) All() Span { return Span{0, len(f.Lines)} }
