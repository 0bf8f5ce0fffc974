package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"
)

// These stand in the text for what only a runner knows. Each is a plain word to a shell.
const (
	Unknown   = "__UNKNOWN__"
	Secret    = "__SECRET__"
	Workspace = "${GITHUB_WORKSPACE}"
	// Temp stands for the runner's temp folder.
	Temp = "${TMPDIR}"
)

// value is an expression's. A scalar is kept as its text, which is all that a command sees of it.
type value struct {
	text string
	// name is a variable's, in its own letter case.
	name   string
	fields map[string]value
	items  []value
}

func boolean(holds bool) value { return value{text: strconv.FormatBool(holds)} }

func (v value) known() bool {
	return !strings.Contains(v.text, Unknown) && !strings.Contains(v.text, Secret)
}

func (v value) truthy() bool {
	return v.fields != nil || v.items != nil || v.text != "" && v.text != "false" && v.text != "0"
}

func (v value) at(name string) value {
	if !v.known() {
		return v
	}
	return v.fields[strings.ToLower(name)]
}

// words are the scalars within, in a fixed order.
func (v value) words() []string {
	words := []string{v.text}
	for _, name := range slices.Sorted(maps.Keys(v.fields)) {
		words = append(words, v.fields[name].words()...)
	}
	for _, item := range v.items {
		words = append(words, item.words()...)
	}
	return words
}

// scope has the contexts that differ from place to place.
type scope map[string]value

// ofPullRequest is what holds for any ordinary pull request.
func ofPullRequest(name string) (text string, known bool) {
	text, known = map[string]string{
		"github.event_name": "pull_request", "github.ref": "refs/pull/1/merge", "github.ref_name": "1/merge", "github.ref_type": "branch", "github.head_ref": "topic",
		"github.actor": "someone", "github.event.pull_request.user.login": "someone", "github.event.action": "opened", "github.workspace": Workspace,
		"github.event.pull_request.draft": "false", "github.event.pull_request.merged": "false", "github.event.head_commit.message": "", "github.token": Secret,
		"runner.os": "Linux", "runner.arch": "X64", "runner.temp": Temp, "runner.debug": "",
	}[name]
	return text, known
}

func (c scope) withEnv(env *actionlint.Env) scope {
	if env == nil {
		return c
	}
	variables, wider := map[string]value{}, maps.Clone(c)
	maps.Copy(variables, c["env"].fields)
	for name, variable := range env.Vars {
		variables[name] = value{name: text(variable.Name), text: c.fill(text(variable.Value))}
	}
	wider["env"] = value{fields: variables}
	return wider
}

// fill replaces each expression in the text.
func (c scope) fill(text string) (filled string) {
	for {
		before, rest, found := strings.Cut(text, "${{")
		if !found {
			return filled + text
		}
		lexer := actionlint.NewExprLexer(rest)
		node, err := actionlint.NewExprParser().Parse(lexer)
		if err != nil {
			return filled + before + Unknown
		}
		filled, text = filled+before+c.evaluate(node).text, rest[lexer.Offset():]
	}
}

// holds takes a condition that cannot be told to hold, as most are about an earlier job, or keep a fork from running it.
func (c scope) holds(condition *actionlint.String) bool {
	source := strings.TrimSpace(text(condition))
	if !strings.Contains(source, "${{") {
		source = "${{" + cmp.Or(source, "true") + "}}"
	}
	return value{text: c.fill(source)}.truthy()
}

func (c scope) isTrue(flag *actionlint.Bool) bool {
	return flag != nil && (flag.Value || c.fill(text(flag.Expression)) == "true")
}

func dotted(node actionlint.ExprNode) string {
	switch node := node.(type) {
	case *actionlint.VariableNode:
		return node.Name
	case *actionlint.ObjectDerefNode:
		return dotted(node.Receiver) + "." + node.Property
	}
	return ""
}

func (c scope) evaluate(node actionlint.ExprNode) value {
	if text, known := ofPullRequest(dotted(node)); known {
		return value{text: text}
	}
	switch node := node.(type) {
	case *actionlint.StringNode:
		return value{text: node.Value}
	case *actionlint.BoolNode, *actionlint.IntNode, *actionlint.FloatNode:
		return value{text: node.Token().Value}
	case *actionlint.NullNode, *actionlint.ArrayDerefNode: // The latter mostly lists labels, of which there are none.
		return value{}
	case *actionlint.VariableNode:
		if slices.Contains([]string{"matrix", "inputs", "env"}, node.Name) {
			return c[node.Name]
		} else if node.Name == "secrets" {
			return value{text: Secret}
		}
	case *actionlint.ObjectDerefNode:
		return c.evaluate(node.Receiver).at(node.Property)
	case *actionlint.IndexAccessNode:
		return c.evaluate(node.Operand).at(c.evaluate(node.Index).text)
	case *actionlint.NotOpNode:
		if operand := c.evaluate(node.Operand); operand.known() {
			return boolean(!operand.truthy())
		}
	case *actionlint.LogicalOpNode:
		left, right, and := c.evaluate(node.Left), c.evaluate(node.Right), node.Kind == actionlint.LogicalOpNodeKindAnd
		if left.known() && left.truthy() == and || !left.known() && and && !right.truthy() {
			return right
		}
		return left
	case *actionlint.CompareOpNode:
		if left, right := c.evaluate(node.Left), c.evaluate(node.Right); left.known() && right.known() {
			return compare(node.Kind, left.text, right.text)
		}
	case *actionlint.FuncCallNode:
		args := make([]value, max(2, len(node.Args)))
		for i, arg := range node.Args {
			args[i] = c.evaluate(arg)
		}
		if unknown := slices.IndexFunc(args, func(arg value) bool { return !arg.known() }); unknown >= 0 {
			return args[unknown]
		}
		return call(strings.ToLower(node.Callee), args)
	}
	return value{text: Unknown}
}

func compare(kind actionlint.CompareOpNodeKind, left, right string) value {
	order := strings.Compare(strings.ToLower(cmp.Or(left, "false")), strings.ToLower(cmp.Or(right, "false")))
	a, errA := strconv.ParseFloat(left, 64)
	if b, errB := strconv.ParseFloat(right, 64); errA == nil && errB == nil && !kind.IsEqualityOp() {
		order = cmp.Compare(a, b)
	}
	return boolean(map[actionlint.CompareOpNodeKind]bool{
		actionlint.CompareOpNodeKindEq: order == 0, actionlint.CompareOpNodeKindNotEq: order != 0, actionlint.CompareOpNodeKindLess: order < 0,
		actionlint.CompareOpNodeKindLessEq: order <= 0, actionlint.CompareOpNodeKindGreater: order > 0, actionlint.CompareOpNodeKindGreaterEq: order >= 0,
	}[kind])
}

func call(function string, args []value) value {
	first, second := strings.ToLower(args[0].text), strings.ToLower(args[1].text)
	switch function {
	case "always", "success":
		return boolean(true)
	case "failure", "cancelled":
		return boolean(false)
	case "startswith":
		return boolean(strings.HasPrefix(first, second))
	case "endswith":
		return boolean(strings.HasSuffix(first, second))
	case "contains":
		return boolean(strings.Contains(first, second) || slices.ContainsFunc(args[0].items, func(item value) bool { return strings.EqualFold(item.text, second) }))
	case "format":
		text := args[0].text
		for i, arg := range args[1:] {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), arg.text)
		}
		return value{text: text}
	case "fromjson":
		var items []json.RawMessage
		if json.Unmarshal([]byte(args[0].text), &items) == nil {
			list := value{items: []value{}}
			for _, item := range items {
				list.items = append(list.items, value{text: strings.Trim(string(item), `"`)})
			}
			return list
		}
	}
	return value{text: Unknown}
}
