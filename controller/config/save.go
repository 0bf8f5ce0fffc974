package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"gopkg.in/yaml.v3"
)

// LoadToMend is Load for someone who is about to choose models, and whose table may break the family rule.
func LoadToMend(sources Sources) (Loaded, error) {
	sources.anyFamily = true
	return Load(sources)
}

// SaveModels makes the table the user's own, by writing the roles that differ. Outside the key models, the file keeps its text.
func SaveModels(userFile, modelProfile string, table Models) error {
	if userFile == "" {
		return errors.New("you have no configuration file, as HOME is not set")
	}
	sources := Sources{UserFile: userFile, ModelProfile: modelProfile}
	before, err := LoadToMend(sources)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(userFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	byHand := fmt.Errorf("%s shares its models through YAML anchors: write them out, or edit it by hand", userFile)
	if sources.user, err = withModels(old, before.Models, table); err != nil {
		return byHand
	}
	if shared, err := LoadToMend(sources); err != nil || shared.Models.AsConfigured() != table.AsConfigured() {
		return byHand
	}
	if _, err := Load(sources); err != nil || before.Models.AsConfigured() == table.AsConfigured() {
		return err
	}
	// Dotfiles are often links.
	target, _ := filepath.EvalSymlinks(userFile)
	target, mode := cmp.Or(target, userFile), fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), maybe.WriteFile(target, sources.user, mode))
}

// withModels writes only the models block anew, since the YAML library would drop blank lines elsewhere.
func withModels(file []byte, before, after Models) ([]byte, error) {
	file, err := asUTF8(file)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(file))
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	start, end := modelsBlock(text)
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text[start:end]), &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	before, after = before.AsConfigured(), after.AsConfigured()
	for i, r := range after.roles() {
		if *r.model != before.All()[i] {
			setModel(document.Content[0], r)
		}
	}
	var block bytes.Buffer
	encoder := yaml.NewEncoder(&block)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	if text = text[:start] + block.String() + text[end:]; bytes.Contains(file, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text), err
}

// modelsBlock spans the key and its indented lines. It is the end of a file without one, and the whole of a file whose keys do not start their lines.
func modelsBlock(text string) (start, end int) {
	if at := regexp.MustCompile(`(?m)^["']?models["']? *:.*\n(?:(?:(?:#.*| *)\n)*[ }].*\S.*\n|(?:(?:#.*| *)\n)*\}\n)*`).FindStringIndex(text); at != nil {
		return at[0], at[1]
	}
	if regexp.MustCompile(`\A(?:(?: *#.*|---| *)\n)*(?: +[^\s#]|\{)`).MatchString(text) {
		return 0, len(text)
	}
	return len(text), len(text)
}

// setModel writes the whole entry, since naming a model discards the options of earlier layers.
func setModel(root *yaml.Node, r role) {
	entry := root
	for key := range strings.SplitSeq(r.key, ".") {
		entry = child(entry, key, &yaml.Node{Kind: yaml.MappingNode})
	}
	if len(entry.Content) == 0 {
		entry.Style = yaml.FlowStyle
	}
	fields := [][2]string{{"model", r.model.Model}, {"lines", string(r.model.Lines)}, {"reasoning", r.model.Reasoning}, {"context", r.model.Context}, {"family", r.model.Family}, {"provider", r.model.Provider}}
	if r.model.Lines != "" {
		fields[0], fields[1] = fields[1], fields[0] // The first is never removed.
	}
	for _, field := range fields {
		value := child(entry, field[0], &yaml.Node{})
		value.Content = nil
		if value.SetString(field[1]); field[1] == "" {
			i := slices.Index(entry.Content, value)
			// What was written about it stays.
			gone := slices.Clone(entry.Content[i-1 : i+1])
			entry.Content = slices.Delete(entry.Content, i-1, i+1)
			first := entry.Content[0]
			first.HeadComment = strings.TrimSpace(strings.Join([]string{first.HeadComment, gone[0].HeadComment, gone[0].LineComment, gone[1].HeadComment, gone[1].LineComment, gone[0].FootComment}, "\n"))
		} else if field[0] == "lines" {
			_ = value.Encode(r.model.Lines) // A list of words always encodes.
			value.Style = yaml.FlowStyle
		}
	}
}

// child returns the value of a mapping's key, which is fresh if there was none.
func child(mapping *yaml.Node, key string, fresh *yaml.Node) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key && len(pair) == 2 {
			if isNull(pair[1]) {
				pair[1].Kind, pair[1].Tag, pair[1].Value = fresh.Kind, "", ""
			}
			return pair[1]
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, fresh)
	return fresh
}
