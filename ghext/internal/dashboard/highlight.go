package dashboard

import (
	"path"
	"strings"
	"unicode"
)

// token is a piece of a line. Its Class is empty for plain text.
type token struct{ Class, Text string }

const keywords = " abstract and as assert async await break case catch chan class const continue def default defer del do done elif else end enum" +
	" esac except export extends false False fi final finally fn for from func function go if impl implements import in interface is lambda" +
	" let match mod mut new nil None not null or override package pass private protected pub public raise range return select self static" +
	" struct super switch then this throw throws trait true True try type typeof use val var void when while with yield "

// commentMark is empty for a file that is not known to be code.
func commentMark(name string) string {
	switch strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) {
	case "go", "js", "jsx", "mjs", "cjs", "ts", "tsx", "rs", "java", "kt", "kts", "gradle", "scala", "swift", "c", "h", "cc", "cpp", "hpp", "cs", "php", "json":
		return "//"
	case "py", "rb", "sh", "bash", "yaml", "yml", "toml", "tf":
		return "#"
	case "sql", "lua":
		return "--"
	}
	return ""
}

// highlight finds what most languages share, a line at a time, as a hunk can begin anywhere.
// A library of lexers would parse them all at the start of every command.
func highlight(name, line string) (tokens []token) {
	mark := commentMark(name)
	if mark == "" {
		return []token{{Text: line}}
	}
	for line != "" {
		class, size := nextToken(line, mark)
		if last := len(tokens) - 1; last >= 0 && tokens[last].Class == class {
			tokens[last].Text += line[:size]
		} else {
			tokens = append(tokens, token{class, line[:size]})
		}
		line = line[size:]
	}
	return tokens
}

func nextToken(line, mark string) (class string, size int) {
	if strings.HasPrefix(line, mark) {
		return "comment", len(line)
	}
	if quote := line[0]; quote == '"' || quote == '\'' || quote == '`' {
		for i := 1; i < len(line); i++ {
			switch line[i] {
			case '\\':
				i++
			case quote:
				return "string", i + 1
			}
		}
	}
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	switch word := line[:len(line)-len(rest)]; {
	case word == "":
		return "", 1
	case '0' <= word[0] && word[0] <= '9':
		return "number", len(word)
	case strings.Contains(keywords, " "+word+" "):
		return "keyword", len(word)
	case strings.HasPrefix(rest, "("):
		return "call", len(word)
	default:
		return "", len(word)
	}
}
