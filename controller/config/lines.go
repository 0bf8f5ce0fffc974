package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
)

// Lines are model lines, best first. A line is a model's name without its version, as claude-opus is for claude-opus-5.5.
// They are a list in JSON and YAML, and one string here, so that tables of models can be compared with ==.
type Lines string

func (l Lines) list() []string { return strings.Fields(string(l)) }

// Has reports whether the model belongs to one of the lines.
func (l Lines) Has(model string) bool { return slices.Contains(l.list(), readName(model).line) }

// MarshalJSON writes a list.
func (l Lines) MarshalJSON() ([]byte, error) { return json.Marshal(l.list()) }

// MarshalYAML writes a list.
func (l Lines) MarshalYAML() (any, error) { return l.list(), nil }

// UnmarshalJSON reads a list.
func (l *Lines) UnmarshalJSON(encoded []byte) error {
	var list []string
	err := json.Unmarshal(encoded, &list)
	*l = Lines(strings.Join(list, " "))
	return err
}

func modelLines(node *yaml.Node) (Lines, error) {
	list, err := listOf(func(item *yaml.Node) (string, error) {
		name, err := word(item)
		if err == nil && (familyOf(name) == "" || readName(name).line != strings.ToLower(name)) {
			err = mustBe("a model's name without its version, such as claude-opus or gpt-sol", item)
		}
		return strings.ToLower(name), err
	})(node)
	if err == nil && len(list) == 0 {
		err = errors.New("is empty: name a line such as claude-opus, or set model")
	}
	return Lines(strings.Join(list, " ")), err
}

// modelName is a model's name, taken apart.
type modelName struct {
	line    string
	version []int
	preview bool
}

var (
	namePart = lazy.Regexp(`[a-z]+|[0-9]+`)
	// snapshotDate is no part of a version: claude-opus-5-20260101 is older than claude-opus-5-5.
	snapshotDate = lazy.Regexp(`[-@][0-9]{4}[-0-9]*`)
)

func readName(name string) (read modelName) {
	name = snapshotDate().ReplaceAllString(strings.ToLower(name[strings.LastIndex(name, "/")+1:]), "-")
	var words []string
	for _, part := range namePart().FindAllString(name, -1) {
		if number, err := strconv.Atoi(part); err == nil {
			read.version = append(read.version, number)
		} else if part == "preview" {
			read.preview = true
		} else {
			words = append(words, part)
		}
	}
	read.line = strings.Join(words, "-")
	return read
}

// newestOf is false when the account has no model of the line. A preview comes after the release of the same version.
func newestOf(line string, account []agent.Model) (newest agent.Model, found bool) {
	var best modelName
	for _, offer := range account {
		if familyOf(offer.Name) != familyOf(line) {
			continue // Every command resolves a table, so most names are not taken apart.
		}
		name := readName(offer.Name)
		if order := slices.Compare(name.version, best.version); name.line == line && (!found || cmp.Or(order, rank(best.preview)-rank(name.preview)) > 0) {
			newest, best, found = offer, name, true
		}
	}
	return newest, found
}

// rank sorts false before true.
func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}
