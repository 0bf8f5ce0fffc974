package modeltest

import (
	"encoding/json"
	"slices"
)

// schema is the part of a tool's JSON Schema that vendors check.
type schema struct {
	Type                 json.RawMessage
	Properties           map[string]*schema
	Items                *schema
	Required             json.RawMessage
	AdditionalProperties json.RawMessage
	AnyOf, OneOf, AllOf  []*schema
}

// readSchema returns nil unless the schema describes an object, with no union at the top.
func readSchema(data json.RawMessage) *schema {
	var s schema
	if json.Unmarshal(data, &s) != nil || !s.is("object") || len(s.AnyOf)+len(s.OneOf)+len(s.AllOf) > 0 {
		return nil // The caller has its vendor's words for it.
	}
	return &s
}

func (s *schema) is(kind string) bool { return unquote(s.Type) == kind }

// has reports whether the schema, or one within it, has the fault.
func (s *schema) has(fault func(*schema) bool) bool {
	if s == nil {
		return false
	}
	within := slices.Concat([]*schema{s.Items}, s.AnyOf, s.OneOf, s.AllOf)
	for _, property := range s.Properties {
		within = append(within, property)
	}
	return fault(s) || slices.ContainsFunc(within, func(inner *schema) bool { return inner.has(fault) })
}

// malformed catches the null that an empty Go slice becomes.
func (s *schema) malformed() bool { return s.Required != nil && s.Required[0] != '[' }

func (s *schema) lacksItems() bool { return (s.is("array") || s.is("ARRAY")) && s.Items == nil }

func (s *schema) open() bool { return s.is("object") && string(s.AdditionalProperties) != "false" }

func (s *schema) hasOptional() bool {
	var required []string
	_ = json.Unmarshal(s.Required, &required) // none, if there is no list
	for name := range s.Properties {
		if !slices.Contains(required, name) {
			return true
		}
	}
	return false
}
