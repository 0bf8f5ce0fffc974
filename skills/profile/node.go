package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// node is a value in a JSON, TOML or YAML manifest. Manifests allow several
// shapes for one key, and a part of an unexpected shape must not hide the rest,
// so every accessor gives its zero value for what is absent or of another type.
type node struct{ value any }

// document parses a manifest. A broken one is a warning and an empty node.
func (s *scanner) document(file string, unmarshal func([]byte, any) error) node {
	text, ok := s.manifest(file)
	if !ok {
		return node{}
	}
	var table map[string]any
	if err := unmarshal([]byte(text), &table); err != nil {
		s.skip(file, err)
		return node{}
	}
	return node{table}
}

// peek parses a file that is watched whole, or not at all. A broken one is an empty node.
func (s *scanner) peek(file string, unmarshal func([]byte, any) error) node {
	var table map[string]any
	if text, err := s.text(file); err != nil || unmarshal([]byte(text), &table) != nil {
		return node{}
	}
	return node{table}
}

func (n node) at(keys ...string) node {
	for _, key := range keys {
		table, _ := n.value.(map[string]any)
		n = node{table[key]}
	}
	return n
}

func (n node) exists() bool { return n.value != nil }

func (n node) keys() []string {
	table, _ := n.value.(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	var items []node
	for _, item := range list {
		items = append(items, node{item})
	}
	return items
}

func (n node) text() string {
	text, _ := n.value.(string)
	return text
}

// texts gives the strings of a list.
func (n node) texts() []string {
	var texts []string
	for _, item := range n.items() {
		if text := item.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// String does not depend on layout or on the order of keys.
func (n node) String() string {
	if _, isText := n.value.(string); isText || !n.exists() {
		return n.text()
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(n.value) != nil {
		return fmt.Sprint(n.value) // TOML and YAML have values, such as nan, that JSON lacks
	}
	return strings.TrimSpace(text.String())
}
