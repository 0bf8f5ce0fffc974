package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// NewTool makes a Tool whose schema comes from A. Runtimes pass arguments on
// unchecked, so the tool validates them before call sees them.
func NewTool[A any](name, description string, call func(context.Context, A) (string, error)) Tool {
	schema := SchemaFor[A]()
	// Resolving costs more than most calls, and a program may make thousands.
	resolve := sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })
	return Tool{
		Name: name, Description: description, Schema: schema,
		Call: func(ctx context.Context, raw json.RawMessage) (string, error) {
			resolved, err := resolve()
			if err != nil {
				return "", err
			}
			args, err := decode[A](resolved, raw)
			if err != nil {
				return "", fmt.Errorf("invalid arguments: %w", err)
			}
			return call(ctx, args)
		},
	}
}

// Shaper is implemented by a type whose schema needs more than struct tags can say, such as an enum.
type Shaper interface {
	Shape(*jsonschema.Schema)
}

// SchemaFor derives a schema from T. Fields without omitempty are required.
// Unknown fields are allowed: refusing one would cost a paid turn and gain nothing.
// It panics on a type that JSON cannot hold, which is a programming error.
func SchemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	simplify(schema)
	var zero T
	if shaper, ok := any(zero).(Shaper); ok {
		shaper.Shape(schema)
	}
	return schema
}

// simplify also drops "null" from type lists, which some providers reject.
func simplify(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	// A struct's is the schema that nothing matches; a map's describes its values.
	if extra := schema.AdditionalProperties; extra != nil && extra.Not != nil {
		schema.AdditionalProperties = nil
	}
	schema.Types = slices.DeleteFunc(schema.Types, func(t string) bool { return t == "null" })
	if len(schema.Types) == 1 {
		schema.Type, schema.Types = schema.Types[0], nil
	}
	simplify(schema.AdditionalProperties)
	simplify(schema.Items)
	for _, property := range schema.Properties {
		simplify(property)
	}
}

// Decode validates raw against schema and unmarshals it. A null field counts as absent.
func Decode[T any](schema *jsonschema.Schema, raw json.RawMessage) (value T, err error) {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return value, err
	}
	return decode[T](resolved, raw)
}

func decode[T any](resolved *jsonschema.Resolved, raw json.RawMessage) (value T, err error) {
	var instance any
	if err := json.Unmarshal(raw, &instance); err != nil {
		return value, err
	}
	dropNulls(instance)
	if err := resolved.Validate(instance); err != nil {
		return value, err
	}
	err = json.Unmarshal(raw, &value)
	return value, err
}

func dropNulls(instance any) {
	switch node := instance.(type) {
	case map[string]any:
		for key, child := range node {
			if child == nil {
				delete(node, key)
			}
			dropNulls(child)
		}
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}
