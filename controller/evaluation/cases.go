package evaluation

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gh-factory/runtime/lazy"
)

// Source is where a task's words come from.
type Source string

// The sources.
const (
	FromIssue  Source = "issue"
	FromCommit Source = "commit"
	FromPerson Source = "person"
)

// Entry is a case as people edit it. Without a title, its task is looked up.
type Entry struct {
	Commit      string `json:"commit" yaml:"commit"`
	Source      Source `json:"source" yaml:"source,omitempty"`
	Issue       string `json:"issue,omitempty" yaml:"issue,omitempty"`
	Title       string `json:"title" yaml:"title,omitempty"`
	Description string `json:"description" yaml:"description,omitempty"`
}

type caseFile struct {
	Cases []Entry `yaml:"cases"`
}

const caseFileHeader = `# Cases for gh factory eval --cases. Each is a commit that fixed something, with the task that a run gets.
# If you reword a task so that it gives no answer away, set its source to person.
`

// WriteCases gives the file that ParseCases reads.
func WriteCases(entries []Entry) ([]byte, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries {
		item := &yaml.Node{Kind: yaml.MappingNode}
		for _, field := range [][2]string{{"commit", entry.Commit}, {"source", string(entry.Source)}, {"issue", entry.Issue}, {"title", entry.Title}, {"description", entry.Description}} {
			value := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: field[1]}
			// The library cannot read a block back that it began with white space.
			if strings.TrimSpace(field[1]) != field[1] {
				value.Style = yaml.DoubleQuotedStyle
			}
			if field[1] != "" {
				item.Content = append(item.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: field[0]}, value)
			}
		}
		list.Content = append(list.Content, item)
	}
	out := bytes.NewBufferString(caseFileHeader)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "cases"}, list}}), encoder.Close())
	return out.Bytes(), err
}

var commitHash = lazy.Regexp(`^[0-9a-f]{7,64}$`)

// ParseCases reads a file of cases.
func ParseCases(text string) ([]Entry, error) {
	var file, more caseFile
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w\nThe file has one key, cases. Each case in that list has commit, and may have source, issue, title and description, all in lower case", err)
	} else if err := decoder.Decode(&more); err != nil && !errors.Is(err, io.EOF) || more.Cases != nil {
		return nil, errors.New("it has more than one YAML document: put all cases in one list")
	} else if len(file.Cases) == 0 {
		return nil, errors.New("it lists no case: gh factory eval --dry-run --save FILE writes some")
	}
	seen := map[string]bool{}
	for i := range file.Cases {
		entry := &file.Cases[i]
		entry.Commit, entry.Source = strings.ToLower(strings.TrimSpace(entry.Commit)), Source(strings.ToLower(strings.TrimSpace(string(entry.Source))))
		switch {
		case !commitHash().MatchString(entry.Commit):
			return nil, fmt.Errorf("case %d has the commit %q: give at least 7 digits of its hash", i+1, entry.Commit)
		case seen[ShortID(entry.Commit)]:
			return nil, fmt.Errorf("%.7s is listed twice: remove one", entry.Commit)
		case !slices.Contains([]Source{"", FromIssue, FromCommit, FromPerson}, entry.Source):
			return nil, fmt.Errorf("case %.7s has the source %q: choose issue, commit or person", entry.Commit, entry.Source)
		case entry.Title == "" && entry.Description != "":
			return nil, fmt.Errorf("case %.7s has a description and no title: add one", entry.Commit)
		case entry.Title != "" && entry.Source == "":
			entry.Source = FromPerson
		}
		seen[ShortID(entry.Commit)] = true
	}
	return file.Cases, nil
}
