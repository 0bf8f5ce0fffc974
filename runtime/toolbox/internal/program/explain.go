package program

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

var (
	importLine = regexp.MustCompile(`^(\s*)(from [\w.]+ )?import [\w., ]+(#.*)?\r?$`)
	quoted     = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)
)

// withoutImports saves the turn that refusing one would cost. The parser finds them, as a string may hold Python for a file.
func withoutImports(code string) string {
	lines := strings.Split(code, "\n")
	for {
		code = strings.Join(lines, "\n")
		_, err := dialect().Parse(programName, code, 0)
		failure, _ := errors.AsType[syntax.Error](err)
		i := int(failure.Pos.Line) - 1
		if i < 0 || i >= len(lines) || !importLine.MatchString(lines[i]) || !strings.HasSuffix(failure.Msg, "want primary expression") {
			return code
		}
		lines[i] = importLine.ReplaceAllString(lines[i], "${1}pass")
	}
}

// explain gives the program's line, and what to write in the place of Python that Starlark lacks.
func explain(err error, code string) error {
	var at syntax.Position
	message, compiles := err.Error(), false
	if failure, ok := errors.AsType[syntax.Error](err); ok {
		at, message = failure.Pos, failure.Msg
	} else if failures, ok := errors.AsType[resolve.ErrorList](err); ok {
		at, message = failures[0].Pos, failures[0].Msg
	} else if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		compiles = true
		for _, frame := range failure.CallStack {
			if frame.Pos.Filename() == programName {
				at = frame.Pos
			}
		}
	}
	lines := strings.Split(code, "\n")
	line := strings.TrimSpace(lines[min(max(int(at.Line)-1, 0), len(lines)-1)])
	text := fmt.Sprintf("line %d: %s\n  %.200s", at.Line, strings.Replace(message, "Starlark computation cancelled: too many steps", "the program took too many steps", 1), line)
	hints := [][2]string{
		{`^string value is not iterable|got string, want iterable`, "A string is not iterable: use text.splitlines(), or text.elems() for characters."},
		{`^list has no \.(splitlines|split|strip)`, "glob and grep already return a list of lines."},
		{`^list has no \.sort`, "Use sorted(items, key=...)."},
		{`^undefined: (open|os|Path|pathlib|subprocess)$`, `There is no file or process access but the tools: use view(path), glob(pattern) and path.split("/").`},
		{`^undefined: isinstance$`, `Use type(value) == "string".`},
		{`^undefined: (map|filter)$`, "Use a list comprehension."},
		{`^undefined: (Counter|defaultdict|collections)$`, "Use a dict: d[k] = d.get(k, 0) + 1, or d.setdefault(k, []).append(v)."},
		{`^undefined: submit$`, "submit is a tool of its own: call it outside a program."},
		{`^undefined: `, "Of Python's modules there are only json and re, and some of its built-in functions are missing."},
		{`^builtin_function_or_method has no \.i?glob`, "glob is a function: glob(pattern)."},
		{`^unknown conversion|^format spec|has no \.([lr]just|zfill|center)`, "There is no width or precision: use plain %s and %d."},
		{`^unhandled index operation struct|^"match" struct has no|^group: got`, "A match has group(n), groups(), start(), end() and span()."},
		{`unexpected keyword arguments$`, "Give its arguments by position."},
		{`^view: .* is binary`, `grep(".", glob=pattern) lists only the files that hold text.`},
		{`^got string literal, want '[),]'`, `Join strings with +. There are no f-strings: write "%s: %d" % (name, count).`},
		{`^got for\b`, "There are no generators or set comprehensions: use a list, [x for x in items]."},
		{`^invalid escape sequence`, `Write a pattern as a raw string: r"\w+".`},
	}
	subject := message
	if !slices.ContainsFunc(hints, func(h [2]string) bool { return regexp.MustCompile(h[0]).MatchString(message) }) && !compiles {
		subject, hints = quoted.ReplaceAllString(line, `""`), [][2]string{
			{`^(import|from)\b`, "There is no import: json and re are already there."},
			{`^(try|except|finally|raise)\b`, "There are no exceptions: check with glob first, and use fail(message) to stop."},
			{`^with\b`, "There is no with: view(path) returns a file's text."},
			{`^class\b`, "There are no classes: use a dict."},
			{`\b[fF][rR]?["']`, `There are no f-strings: write "%s: %d" % (name, count).`},
			{`\bis\b`, "There is no is: write == None or != None."},
			{`\([^\[]*\bfor\b|\{[^:]*\bfor\b`, "There are no generators or set comprehensions: use a list, [x for x in items]."},
			{`^def .*(->|\(.*:.*\))|^\w+ *:.*=`, "There are no type annotations."},
			{`:=`, "There is no :=. Assign on a line of its own."},
			{`\{[^:{}]+\}`, "There is no set literal or {**d}: use set([a, b]), or a | b for dicts."},
			{`\w\s*\*\*\s*\w`, "There is no ** operator: multiply."},
			{`(^|[\[,]) *\*\w`, "There is no * outside a call: use slices and +."},
			{`^(del|global|nonlocal|yield|assert)\b`, "Starlark lacks that statement."},
		}
	}
	if i := slices.IndexFunc(hints, func(h [2]string) bool { return regexp.MustCompile(h[0]).MatchString(subject) }); i >= 0 {
		text += "\nHint: " + hints[i][1]
	}
	return errors.New(text)
}

// Describe checks a helper, which may use earlier ones, and returns a line for each function that it offers.
func Describe(helper Source, earlier []Source) (lines []string, err error) {
	var file *syntax.File
	names := predeclared()
	for _, source := range slices.Concat([]Source{{"prelude", prelude}}, earlier, []Source{helper}) {
		if file, err = dialect().Parse(source.Name, source.Text, 0); err == nil {
			err = resolve.File(file, names.Has, starlark.Universe.Has)
		}
		if err != nil {
			return nil, err
		}
		for _, global := range file.Module.(*resolve.Module).Globals {
			if name := global.First.Name; !strings.HasPrefix(name, "_") {
				names[name] = starlark.None
			}
		}
	}
	for _, statement := range file.Stmts {
		function, ok := statement.(*syntax.DefStmt)
		if !ok || strings.HasPrefix(function.Name.Name, "_") {
			continue
		}
		var parameters []string
		for _, parameter := range function.Params {
			first := true
			syntax.Walk(parameter, func(node syntax.Node) bool {
				if name, ok := node.(*syntax.Ident); ok && first {
					parameters, first = append(parameters, name.Name), false
				}
				return first
			})
		}
		line := fmt.Sprintf("%s(%s)", function.Name.Name, strings.Join(parameters, ", "))
		if first, ok := function.Body[0].(*syntax.ExprStmt); ok {
			if doc, ok := first.X.(*syntax.Literal); ok {
				summary, _, _ := strings.Cut(strings.TrimSpace(fmt.Sprint(doc.Value)), "\n")
				line += ": " + summary
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}
