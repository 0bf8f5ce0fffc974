package fake

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// MaxScriptBytes limits a script, also once its aliases are expanded.
const MaxScriptBytes = 8 << 20

//go:embed default.yaml
var defaultScript []byte

var (
	yamlProblem = regexp.MustCompile(`line (\d+): (.*)`)
	topLevelKey = regexp.MustCompile(`(?m)^(\w+):`)
)

// Script holds each role's conversations. The zero Script is the default one.
type Script struct {
	roles map[string][][]Step
}

// Step is one thing that a model does: a call of Tool, or a message when Tool is "say".
type Step struct {
	Tool string
	Args json.RawMessage
}

// Conversation returns the steps for a role that has finished ordinal
// conversations. The last one repeats, and an unscripted role has its default.
func (s Script) Conversation(role string, ordinal int) []Step {
	conversations, scripted := s.roles[role]
	if !scripted {
		defaults, err := ParseScript("default.yaml", defaultScript)
		if err != nil {
			panic(err)
		}
		conversations = defaults.roles[role]
	}
	if len(conversations) == 0 {
		return nil
	}
	return slices.Clone(conversations[min(max(ordinal, 0), len(conversations)-1)])
}

// ForTask is the script for a project's task, in which each ROLE/TASK replaces its ROLE.
func (s Script) ForTask(task string) Script {
	roles := maps.Clone(s.roles)
	for key, conversations := range s.roles {
		if role, found := strings.CutSuffix(key, "/"+task); found {
			roles[role] = conversations
		}
	}
	return Script{roles}
}

// ParseScript reads a script in YAML or JSON. It takes any tool name; name is for error messages.
func ParseScript(name string, data []byte) (Script, error) {
	if len(data) > MaxScriptBytes {
		return Script{}, fmt.Errorf("%s is over the limit of %d MiB for a script: shorten it", name, MaxScriptBytes>>20)
	}
	p := parser{name: name}
	root, err := p.document(data)
	if err != nil {
		return Script{}, err
	}
	known := knownRoles()
	script := Script{roles: map[string][][]Step{}}
	for pair := range slices.Chunk(root.Content, 2) {
		role := strings.ToLower(pair[0].Value)
		if name, _, _ := strings.Cut(role, "/"); !slices.Contains(known, name) {
			return Script{}, p.errorAt(pair[0], "unknown role %q: use one of %s", pair[0].Value, strings.Join(known, ", "))
		}
		if _, twice := script.roles[role]; twice {
			return Script{}, p.errorAt(pair[0], "%s appears twice: list all its conversations under one key", role)
		}
		if script.roles[role], err = p.conversations(role, resolve(pair[1])); err != nil {
			return Script{}, err
		}
	}
	return script, nil
}

// knownRoles are the keys of the default script, in its order.
func knownRoles() (roles []string) {
	for _, key := range topLevelKey.FindAllSubmatch(defaultScript, -1) {
		roles = append(roles, string(key[1]))
	}
	return roles
}

type parser struct {
	name     string
	argBytes int
}

func (p *parser) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.name, node.Line, fmt.Sprintf(format, args...))
}

func (p *parser) syntaxError(err error) error {
	if match := yamlProblem.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%s:%s: %s: check the indentation (spaces only), and quote text that holds a colon", p.name, match[1], match[2])
	}
	return fmt.Errorf("%s: %s: give plain YAML in UTF-8, with no Markdown fence around it", p.name, strings.TrimPrefix(err.Error(), "yaml: "))
}

func (p *parser) document(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, p.syntaxError(err)
		}
		switch content := document.Content[0]; {
		case content.Tag == "!!null":
		case root != nil:
			return nil, p.errorAt(&document, "a script is one YAML document: remove the --- line")
		default:
			root = content
		}
	}
	if root == nil {
		return nil, fmt.Errorf("%s:1: the script is empty: name a role and its steps, or run without a script", p.name)
	}
	if root.Kind != yaml.MappingNode {
		return nil, p.errorAt(root, "a script maps roles to their steps: start with a line such as `implementer:`")
	}
	keepAsText(root)
	// Decoding the whole document is what makes the library refuse repeated keys and runaway aliases.
	if err := root.Decode(new(any)); err != nil {
		if match := yamlProblem.FindStringSubmatch(err.Error()); match != nil {
			return nil, fmt.Errorf("%s:%s: %s: give each key once", p.name, match[1], match[2])
		}
		return nil, p.syntaxError(err)
	}
	return root, nil
}

func (p *parser) conversations(role string, list *yaml.Node) ([][]Step, error) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, p.errorAt(list, "%s needs a list of steps, such as `- submit: {...}`; leave the role out to get its default", role)
	}
	lists := list.Content
	if resolve(lists[0]).Kind != yaml.SequenceNode {
		lists = []*yaml.Node{list}
	}
	conversations := make([][]Step, len(lists))
	for i, steps := range lists {
		if resolve(steps).Kind != yaml.SequenceNode {
			return nil, p.errorAt(steps, "this step is outside any conversation: indent it, or start a new one with `- -`")
		}
		for _, node := range resolve(steps).Content {
			step, err := p.step(resolve(node))
			if err != nil {
				return nil, err
			}
			conversations[i] = append(conversations[i], step)
		}
	}
	return conversations, nil
}

func (p *parser) step(node *yaml.Node) (Step, error) {
	if node.Kind == yaml.SequenceNode {
		return Step{}, p.errorAt(node, "a list stands where a step belongs: start every conversation of this role with `- -`")
	}
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 {
		return Step{}, p.errorAt(node, "a step is one tool with its arguments indented below it, or written as `- view: {path: a.go}`")
	}
	tool, arguments := node.Content[0].Value, resolve(node.Content[1])
	if arguments.Tag == "!!null" {
		arguments = &yaml.Node{Kind: yaml.MappingNode}
	}
	if arguments.Kind != yaml.MappingNode {
		return Step{}, p.errorAt(arguments, "the arguments of %s need names: write `%s: {name: value}`", tool, tool)
	}
	var values map[string]any
	if err := arguments.Decode(&values); err != nil {
		return Step{}, p.syntaxError(err)
	}
	if _, isText := values["text"].(string); tool == sayStep && !isText {
		return Step{}, p.errorAt(node, "say needs a text: write `say: {text: \"...\"}`")
	}
	args, err := json.Marshal(values)
	if err != nil {
		return Step{}, p.errorAt(arguments, "the arguments of %s do not fit in JSON (%v): quote the value", tool, err)
	}
	if p.argBytes += len(args); p.argBytes > MaxScriptBytes {
		return Step{}, p.errorAt(node, "the steps expand to over the limit of %d MiB: shorten them", MaxScriptBytes>>20)
	}
	return Step{Tool: tool, Args: args}, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// keepAsText stops YAML from rewriting a date, for which JSON has no type.
func keepAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsText(child)
	}
}
