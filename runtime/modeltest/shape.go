package modeltest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// shapes lists by name the objects of an API, starting at "request". Each is a list of the fields it may have:
//
//	name!        is required, and not null
//	name=a|b     has one of these values
//	name:shape   holds that shape or a list of it; with *shape, a map of it
//	...          lets any other field pass
//
// The shape "by type" is a union, whose members are named like "block.text".
type shapes map[string]string

type flaw int

const (
	unknownField flaw = iota
	missingField
	wrongValue
)

// misfit is the first place where a request departs from its shape.
type misfit struct {
	flaw flaw
	path string
}

func (s shapes) check(data json.RawMessage, name, path string) *misfit {
	var list []json.RawMessage
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &list) == nil {
		for i, item := range list {
			if found := s.check(item, name, path+strconv.Itoa(i)+"."); found != nil {
				return found
			}
		}
		return nil
	}
	if json.Unmarshal(data, &fields) != nil {
		return nil // Whether a plain value may stand here is for the request's Go type to say.
	}
	shape := s[name]
	for strings.HasPrefix(shape, "by ") {
		key := strings.TrimPrefix(shape, "by ")
		var known bool
		if shape, known = s[name+"."+unquote(fields[key])]; !known {
			return &misfit{wrongValue, path + key}
		}
		delete(fields, key)
	}
	if each, isMap := strings.CutPrefix(name, "*"); isMap {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if found := s.check(fields[key], each, path+key+"."); found != nil {
				return found
			}
		}
		return nil
	}
	return s.checkFields(fields, shape, path)
}

func (s shapes) checkFields(fields map[string]json.RawMessage, shape, path string) *misfit {
	for field := range strings.FieldsSeq(shape) {
		field, inner, _ := strings.Cut(field, ":")
		field, values, _ := strings.Cut(field, "=")
		field, required := strings.CutSuffix(field, "!")
		value := fields[field]
		delete(fields, field)
		switch {
		case !given(value) && required:
			return &misfit{missingField, path + field}
		case given(value) && values != "" && !slices.Contains(strings.Split(values, "|"), unquote(value)):
			return &misfit{wrongValue, path + field}
		case given(value) && inner != "":
			if found := s.check(value, inner, path+field+"."); found != nil {
				return found
			}
		}
	}
	if len(fields) > 0 && !strings.HasSuffix(shape, "...") {
		return &misfit{unknownField, path + slices.Min(slices.Collect(maps.Keys(fields)))}
	}
	return nil
}

func given(value json.RawMessage) bool { return cmp.Or(string(value), "null") != "null" }

func unquote(value json.RawMessage) string { return strings.Trim(string(value), `"`) }

func isObject(value json.RawMessage) bool { return strings.HasPrefix(string(value), "{") }

// among reports whether the word is in a list that spaces divide.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
