package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gh-factory/internal/plainjson"
)

// Node is a value in a JSON, TOML or YAML manifest. Manifests allow several
// shapes for one key, and a part of an unexpected shape must not hide the rest,
// so every accessor gives its zero value for what is absent or of another type.
type Node struct{ value any }

// Document parses a manifest. A broken one is a warning and an empty node.
func (s *Scanner) Document(file string, unmarshal func([]byte, any) error) Node {
	return Parse(s, file, func(data []byte) (Node, error) {
		var table map[string]any
		err := unmarshal(data, &table)
		return Node{table}, err
	})
}

// Peek parses a file that is watched whole, or not at all. One that is missing or broken is an empty node.
func (s *Scanner) Peek(file string, unmarshal func([]byte, any) error) Node {
	if !s.Has(".", file) {
		return Node{}
	}
	var table map[string]any
	if text, err := s.Text(file); err != nil || unmarshal([]byte(text), &table) != nil {
		return Node{}
	}
	return Node{table}
}

// At follows the keys through tables.
func (n Node) At(keys ...string) Node {
	for _, key := range keys {
		table, _ := n.value.(map[string]any)
		n = Node{table[key]}
	}
	return n
}

// Exists is false for what is absent or null.
func (n Node) Exists() bool { return n.value != nil }

// Keys are a table's, sorted.
func (n Node) Keys() []string {
	table, _ := n.value.(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

// Items are a list's.
func (n Node) Items() []Node {
	list, _ := n.value.([]any)
	var items []Node
	for _, item := range list {
		items = append(items, Node{item})
	}
	return items
}

// Text is a string's.
func (n Node) Text() string {
	text, _ := n.value.(string)
	return text
}

// Texts gives the strings of a list.
func (n Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		if text := item.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// String does not depend on layout or on the order of keys.
func (n Node) String() string {
	if _, isText := n.value.(string); isText || !n.Exists() {
		return n.Text()
	}
	text, err := plainjson.Line(n.value)
	if err != nil {
		return fmt.Sprint(n.value) // TOML and YAML have values, such as nan, that JSON lacks
	}
	return strings.TrimSpace(text)
}
