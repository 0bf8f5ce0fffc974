package program

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// jsonModule also has Python's names.
func jsonModule() *starlarkstruct.Module {
	members := maps.Clone(starlarkjson.Module.Members)
	members["loads"] = members["decode"]
	members["dumps"] = starlark.NewBuiltin("dumps", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return starlark.Call(thread, members["encode"], args, nil)
	})
	return &starlarkstruct.Module{Name: "json", Members: members}
}

type function func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error)

func builtin(name string, f function) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		return f(args, named)
	})
}

// regexpModule is the common part of Python's re, on RE2, whose time is linear.
func regexpModule() *starlarkstruct.Module {
	compiled := patterns{}
	members := starlark.StringDict{}
	for flag, names := range map[int][]string{2: {"I", "IGNORECASE"}, 8: {"M", "MULTILINE"}, 16: {"S", "DOTALL"}} {
		members[names[0]], members[names[1]] = starlark.MakeInt(flag), starlark.MakeInt(flag)
	}
	operations := []string{"search", "match", "fullmatch", "findall", "finditer", "split", "sub"}
	for _, name := range operations {
		members[name] = builtin(name, func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
			return compiled.apply(name, args, named)
		})
	}
	members["escape"] = builtin("escape", func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var text string
		err := starlark.UnpackArgs("escape", args, named, "pattern", &text)
		return starlark.String(regexp.QuoteMeta(text)), err
	})
	members["compile"] = builtin("compile", func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var pattern, flags starlark.Value = nil, starlark.MakeInt(0)
		err := starlark.UnpackArgs("compile", args, named, "pattern", &pattern, "flags?", &flags)
		methods := starlark.StringDict{}
		for _, name := range operations {
			methods[name] = builtin(name, func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
				return compiled.apply(name, slices.Concat(starlark.Tuple{pattern}, args), append(named, starlark.Tuple{starlark.String("flags"), flags}))
			})
		}
		return starlarkstruct.FromStringDict(starlark.String("pattern"), methods), err
	})
	return &starlarkstruct.Module{Name: "re", Members: members}
}

type patterns map[string]*regexp.Regexp

func (p patterns) compile(operation, pattern string, flags int) (_ *regexp.Regexp, err error) {
	for bit, letter := range map[int]string{2: "i", 8: "m", 16: "s"} {
		if flags&bit != 0 {
			pattern = "(?" + letter + ")" + pattern
		}
	}
	if anchored, found := map[string]string{"match": `\A(?:%s)`, "fullmatch": `\A(?:%s)\z`}[operation]; found {
		pattern = fmt.Sprintf(anchored, pattern)
	}
	if p[pattern] == nil {
		if p[pattern], err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("%w; RE2 has no lookaround or backreference", err)
		}
	}
	return p[pattern], nil
}

var replacementParts = regexp.MustCompile(`\\g<(\w+)>|\\(\d+)|\\[nt\\]|\$`)

func (p patterns) apply(operation string, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var pattern, replacement, text string
	var flags, count int
	var err error
	switch operation {
	case "sub":
		err = starlark.UnpackArgs(operation, args, named, "pattern", &pattern, "repl", &replacement, "string", &text, "count?", &count, "flags?", &flags)
	case "split":
		err = starlark.UnpackArgs(operation, args, named, "pattern", &pattern, "string", &text, "maxsplit?", &count, "flags?", &flags)
	default:
		err = starlark.UnpackArgs(operation, args, named, "pattern", &pattern, "string", &text, "flags?", &flags)
	}
	if err != nil {
		return nil, err
	}
	re, err := p.compile(operation, pattern, flags)
	if err != nil {
		return nil, err
	}
	if operation == "search" || operation == "match" || operation == "fullmatch" {
		if found := re.FindStringSubmatchIndex(text); found != nil {
			return match{re, text, found}.value(), nil
		}
		return starlark.None, nil
	}
	if count <= 0 {
		count = -1
	}
	template := replacementParts.ReplaceAllStringFunc(replacement, func(part string) string {
		if literal, found := map[string]string{`\n`: "\n", `\t`: "\t", `\\`: `\`, "$": "$$"}[part]; found {
			return literal
		}
		return replacementParts.ReplaceAllString(part, "$${$1$2}")
	})
	var items []starlark.Value
	var replaced []byte
	end := 0
	for _, found := range re.FindAllStringSubmatchIndex(text, count) {
		m := match{re, text, found}
		switch groups := m.groups(starlark.String("")); {
		case operation == "sub":
			replaced = re.ExpandString(append(replaced, text[end:found[0]]...), template, text, found)
		case operation == "split":
			items = append(append(items, starlark.String(text[end:found[0]])), m.groups(starlark.None)...)
		case operation == "finditer":
			items = append(items, m.value())
		case len(groups) > 1:
			items = append(items, groups)
		default:
			items = append(items, m.group(len(groups), starlark.String("")))
		}
		end = found[1]
	}
	if operation == "sub" {
		return starlark.String(string(replaced) + text[end:]), nil
	}
	if operation == "split" {
		items = append(items, starlark.String(text[end:]))
	}
	return starlark.NewList(items), nil
}

type match struct {
	re    *regexp.Regexp
	text  string
	index []int
}

func (m match) group(n int, absent starlark.Value) starlark.Value {
	if m.index[2*n] < 0 {
		return absent
	}
	return starlark.String(m.text[m.index[2*n]:m.index[2*n+1]])
}

func (m match) groups(absent starlark.Value) (all starlark.Tuple) {
	for n := 1; n <= m.re.NumSubexp(); n++ {
		all = append(all, m.group(n, absent))
	}
	return all
}

func (m match) value() starlark.Value {
	ofGroup := func(name string, get func(n int) starlark.Value) *starlark.Builtin {
		return builtin(name, func(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
			var which starlark.Value = starlark.MakeInt(0)
			if err := starlark.UnpackArgs(name, args, named, "group?", &which); err != nil {
				return nil, err
			}
			n, err := starlark.AsInt32(which)
			if text, isName := starlark.AsString(which); isName {
				n, err = m.re.SubexpIndex(text), nil
			}
			if err != nil || n < 0 || n > m.re.NumSubexp() {
				return nil, fmt.Errorf("there is no group %s", which)
			}
			return get(n), nil
		})
	}
	return starlarkstruct.FromStringDict(starlark.String("match"), starlark.StringDict{
		"group": ofGroup("group", func(n int) starlark.Value { return m.group(n, starlark.None) }),
		"start": ofGroup("start", func(n int) starlark.Value { return starlark.MakeInt(m.index[2*n]) }),
		"end":   ofGroup("end", func(n int) starlark.Value { return starlark.MakeInt(m.index[2*n+1]) }),
		"span": ofGroup("span", func(n int) starlark.Value {
			return starlark.Tuple{starlark.MakeInt(m.index[2*n]), starlark.MakeInt(m.index[2*n+1])}
		}),
		"groups": builtin("groups", func(starlark.Tuple, []starlark.Tuple) (starlark.Value, error) { return m.groups(starlark.None), nil }),
	})
}
