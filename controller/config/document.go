package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"gh-factory/runtime/lazy"
)

// layer is one source of settings.
type layer struct {
	name       string
	data       []byte
	packaged   bool
	repository bool
}

// at names the place of a node, for errors and for Setting.Source.
func (l layer) at(node *yaml.Node) string {
	if l.packaged {
		return l.name
	}
	return fmt.Sprintf("%s:%d", l.name, node.Line)
}

// parse returns the layer's one document, or nil if it has none.
func (l layer) parse() (*yaml.Node, error) {
	if len(l.data) > MaxBytes {
		return nil, fmt.Errorf("%s: a configuration file is limited to 1 MiB", l.name)
	}
	data, err := asUTF8(l.data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: save it as UTF-8", l.name, err)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, l.refuseMisread(root, splitLines(data))
		case err != nil:
			return nil, l.syntaxError(err, data)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("%s: a second YAML document starts here: remove the --- and merge the two", l.at(&document))
		default:
			root = document.Content[0]
		}
	}
}

// asUTF8 follows a byte order mark, and drops it.
func asUTF8(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	return text, err
}

var (
	// The line breaks that the YAML parser counts.
	lineBreak = lazy.Regexp("\r\n|[\r\n\u0085\u2028\u2029]")
	tabIndent = lazy.Regexp(`^ *\t\s*\S`)
	// oddSpace is every space but the plain one. Text that is copied from a page or a chat brings them along.
	oddSpace    = lazy.Regexp(`[^\P{Zs} ]`)
	syntaxPlace = lazy.Regexp(`^yaml: (?:line (\d+): )?`)
)

func splitLines(data []byte) [][]rune {
	var lines [][]rune
	for _, line := range lineBreak().Split(string(data), -1) {
		lines = append(lines, []rune(line))
	}
	return lines
}

func (l layer) syntaxError(err error, data []byte) error {
	place, cause := l.name, err.Error()
	if match := syntaxPlace().FindStringSubmatch(cause); match != nil {
		place, cause = strings.TrimSuffix(place+":"+match[1], ":"), cause[len(match[0]):]
	}
	if strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters") {
		return fmt.Errorf("%s: %s: save it as UTF-8", place, cause)
	}
	for i, line := range lineBreak().Split(string(data), -1) {
		switch code, _, _ := strings.Cut(line, "#"); {
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("%s:%d: remove the Markdown fence around the YAML", l.name, i+1)
		case tabIndent().MatchString(line):
			return fmt.Errorf("%s: invalid YAML: %s (line %d is indented with a tab: use spaces)", place, cause, i+1)
		case oddSpace().MatchString(code):
			return fmt.Errorf("%s: invalid YAML: %s (line %d has %s: type a plain space)", place, cause, i+1, nameOddSpace(code))
		}
	}
	return fmt.Errorf("%s: invalid YAML: %s", place, cause)
}

func nameOddSpace(text string) string {
	return fmt.Sprintf("a no-break or other special space, %U", []rune(oddSpace().FindString(text))[0])
}

// refuseMisread finds valid YAML that does not mean what it looks like.
func (l layer) refuseMisread(node *yaml.Node, lines [][]rune) error {
	if node == nil {
		return nil
	}
	// The parser drops a lone "!" without trace, which would turn the check "! grep TODO" into its opposite.
	if node.Line <= len(lines) && node.Column <= len(lines[node.Line-1]) && lines[node.Line-1][node.Column-1] == '!' {
		return fmt.Errorf(`%s: YAML takes a leading "!" for a tag: put the value in quotes`, l.at(node))
	}
	// To YAML and to bash such a space is a letter, so after a "-" it would turn a list into one command.
	if node.Kind == yaml.ScalarNode && node.Style == 0 && oddSpace().MatchString(node.Value) {
		// Unquoted text may go on over several lines.
		further := slices.IndexFunc(lines[node.Line-1:], func(line []rune) bool { return oddSpace().MatchString(string(line)) })
		return fmt.Errorf("%s:%d: the line has %s: type a plain space, or put the text in quotes", l.name, node.Line+further, nameOddSpace(node.Value))
	}
	for _, child := range node.Content {
		if err := l.refuseMisread(child, lines); err != nil {
			return err
		}
	}
	return nil
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entry is one key of a mapping and its value, with aliases resolved.
type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own keys, then those that it merges in with "<<"
// and does not override. Each mapping is read once, so cycles and repeats cost nothing.
func (l layer) entries(mapping *yaml.Node) ([]entry, error) {
	var entries []entry
	taken, visited := map[string]bool{}, map[*yaml.Node]bool{}
	var read func(*yaml.Node) error
	read = func(node *yaml.Node) error {
		if visited[node] {
			return nil
		}
		visited[node] = true
		if node.Kind != yaml.MappingNode {
			return fmt.Errorf("%s: only a mapping can be merged with <<", l.at(node))
		}
		var merged []*yaml.Node
		lines := map[string]int{}
		for i := 0; i < len(node.Content); i += 2 {
			name, value := followAlias(node.Content[i]), followAlias(node.Content[i+1])
			if first, again := lines[name.Value]; again {
				return fmt.Errorf("%s: %q is already set on line %d: keep one of the two", l.at(name), shorten(name.Value), first)
			}
			lines[name.Value] = name.Line
			switch {
			case name.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
				merged = value.Content
			case name.ShortTag() == "!!merge":
				merged = []*yaml.Node{value}
			case !taken[name.Value]:
				taken[name.Value] = true
				entries = append(entries, entry{name, value})
			}
		}
		for _, source := range merged {
			if err := read(followAlias(source)); err != nil {
				return err
			}
		}
		return nil
	}
	err := read(mapping)
	return entries, err
}
