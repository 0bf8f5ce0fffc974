package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"gopkg.in/yaml.v3"
)

const maxOverlayBytes = 64 << 10

// Overlay is a team's house rules. gh-factory only ever reads it.
type Overlay struct {
	// Replaces is whether the rules stand in the skill's place, so that nothing is researched.
	Replaces bool
	Rules    string
}

// ReadOverlay returns an error that wraps fs.ErrNotExist when there is none.
func ReadOverlay(path string) (Overlay, error) {
	content, err := readAtMost(path, maxOverlayBytes)
	if target, notLink := os.Readlink(path); notLink == nil && errors.Is(err, fs.ErrNotExist) {
		return Overlay{}, fmt.Errorf("%s is a link to %s, which does not exist", path, target)
	} else if err != nil {
		return Overlay{}, err
	}
	overlay, err := parseOverlay(content)
	if err != nil {
		return Overlay{}, fmt.Errorf("%s: %w", path, err)
	}
	return overlay, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, fmt.Errorf("%s is not a file of at most %d KiB", path, limit>>10)
	}
	return os.ReadFile(path)
}

func parseOverlay(content []byte) (overlay Overlay, err error) {
	const shape = "write `mode: extend` or `mode: replace`, and below it `rules: |` with indented prose"
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return overlay, nil
	} else if err != nil {
		return overlay, fmt.Errorf("%w: %s", err, shape)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].ShortTag() != "!!null") {
		return overlay, errors.New("an overlay is one YAML document: remove the second --- line")
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode && top.ShortTag() != "!!null" {
		return overlay, errors.New(shape)
	}
	seen := map[string]bool{}
	for i := 0; i < len(top.Content); i += 2 {
		key, value := top.Content[i], top.Content[i+1]
		name := strings.ToLower(key.Value)
		switch mode := strings.ToLower(value.Value); {
		case seen[name]:
			err = fmt.Errorf("%s is given twice", name)
		case name == "mode" && (mode == "extend" || mode == "replace"):
			overlay.Replaces = mode == "replace"
		case name == "mode":
			err = errors.New("mode must be extend or replace")
		case name == "rules":
			overlay.Rules, err = prose(value)
		default:
			err = fmt.Errorf("unknown key %.40q: %s", key.Value, shape)
		}
		if seen[name] = true; err != nil {
			return Overlay{}, fmt.Errorf("line %d: %w", key.Line, err)
		}
	}
	if overlay.Replaces && overlay.Rules == "" {
		return Overlay{}, errors.New("mode is replace, and there are no rules: add some, or set polish.enabled to false")
	}
	return overlay, nil
}

// prose takes a text, or a list of them.
func prose(node *yaml.Node) (string, error) {
	var text string
	if node.Decode(&text) == nil {
		return strings.TrimSpace(text), nil
	}
	var items []string
	if node.Decode(&items) != nil {
		return "", errors.New("rules must be prose, or a list of it: quote a rule that holds a colon")
	}
	for _, item := range items {
		text += "- " + strings.TrimSpace(item) + "\n"
	}
	return strings.TrimSpace(text), nil
}
