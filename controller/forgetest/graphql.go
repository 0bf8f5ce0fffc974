package forgetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// object is a GraphQL value. Each field is a scalar, nil, an object, a list of objects or a resolver.
type object map[string]any

// resolver computes a field. A graphError goes to the client; any other error is a violation.
type resolver = func(arguments) (any, error)

// arguments holds those of every served field.
type arguments struct {
	Owner, Name, QualifiedName, ID, After string
	ItemTypes                             []string
	Number, First                         int
	Input                                 struct{ PullRequestID, ThreadID string }
}

type graphError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (e graphError) Error() string { return e.Message }

func (s *Server) routeGraphQL(r *request) (func() answer, answer) {
	if r.Method != http.MethodPost {
		return nil, s.violation(r, http.StatusNotFound, "not served")
	}
	e, operation, err := prepare(s.descriptions.graphQL, r.body)
	if err != nil {
		return nil, s.violation(r, http.StatusBadRequest, err.Error())
	}
	return func() answer {
		root := s.queryObject()
		if operation.Operation == ast.Mutation {
			root = s.mutationObject()
		}
		data, err := e.project(root, operation.SelectionSet)
		if err != nil {
			return s.violation(r, http.StatusBadRequest, err.Error())
		}
		result := fields{"data": data}
		if len(e.errors) > 0 {
			result["errors"] = e.errors
		}
		return encode(http.StatusOK, result)
	}, answer{}
}

type execution struct {
	schema    *ast.Schema
	variables map[string]any
	errors    []graphError
}

func prepare(schema *ast.Schema, body []byte) (*execution, *ast.OperationDefinition, error) {
	var asked struct {
		Query, OperationName string
		Variables            map[string]any
	}
	if err := decodeStrictly(body, &asked); err != nil {
		return nil, nil, err
	}
	document, problems := gqlparser.LoadQueryWithRules(schema, asked.Query, nil)
	if len(problems) > 0 {
		return nil, nil, problems
	}
	operation := document.Operations.ForName(asked.OperationName)
	if operation == nil {
		return nil, nil, errors.New("the request picks no operation")
	}
	variables, err := validator.VariableValues(schema, operation, asked.Variables)
	return &execution{schema: schema, variables: variables}, operation, err
}

// project returns only what was selected.
func (e *execution) project(value any, selections ast.SelectionSet) (any, error) {
	switch value := value.(type) {
	case []object:
		items := make([]any, len(value))
		for i, item := range value {
			var err error
			if items[i], err = e.project(item, selections); err != nil {
				return nil, err
			}
		}
		return items, nil
	case object:
		result := fields{}
		for _, field := range e.collect(value, selections, nil) {
			resolved, err := e.resolve(value, field)
			if err != nil {
				return nil, fmt.Errorf("%s.%s: %w", value["__typename"], field.Name, err)
			}
			if result[field.Alias], err = e.project(resolved, field.SelectionSet); err != nil {
				return nil, err
			}
		}
		return result, nil
	default:
		return value, nil
	}
}

// collect flattens the fragments that apply to the object, and merges the fields that share a name.
func (e *execution) collect(o object, selections ast.SelectionSet, into []ast.Field) []ast.Field {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			if !e.included(selection.Directives) {
				continue
			}
			if i := slices.IndexFunc(into, func(f ast.Field) bool { return f.Alias == selection.Alias }); i >= 0 {
				into[i].SelectionSet = slices.Concat(into[i].SelectionSet, selection.SelectionSet)
			} else {
				into = append(into, *selection)
			}
		case *ast.InlineFragment:
			if e.included(selection.Directives) && e.isA(o, selection.TypeCondition) {
				into = e.collect(o, selection.SelectionSet, into)
			}
		case *ast.FragmentSpread:
			if e.included(selection.Directives) && e.isA(o, selection.Definition.TypeCondition) {
				into = e.collect(o, selection.Definition.SelectionSet, into)
			}
		}
	}
	return into
}

func (e *execution) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		return d.ArgumentMap(e.variables)["if"] == (d.Name == "skip")
	})
}

func (e *execution) isA(o object, condition string) bool {
	return condition == "" || slices.ContainsFunc(e.schema.PossibleTypes[condition], func(d *ast.Definition) bool { return d.Name == o["__typename"] })
}

func (e *execution) resolve(o object, field ast.Field) (any, error) {
	value, served := o[field.Name]
	if !served {
		return nil, errors.New("not served")
	}
	compute, computed := value.(resolver)
	if !computed {
		return value, nil
	}
	// Defaults are left out, and so are those arguments that only repeat them.
	given := field.ArgumentMap(e.variables)
	for _, declared := range field.Definition.Arguments {
		if declared.DefaultValue != nil && (field.Arguments.ForName(declared.Name) == nil || fmt.Sprint(given[declared.Name]) == declared.DefaultValue.Raw) {
			delete(given, declared.Name)
		}
	}
	var args arguments
	encoded, err := json.Marshal(given)
	if err = errors.Join(err, decodeStrictly(encoded, &args)); err != nil {
		return nil, fmt.Errorf("the arguments are not served: %w", err)
	}
	value, err = compute(args)
	if forClient, ok := errors.AsType[graphError](err); ok {
		e.errors = append(e.errors, forClient)
		return nil, nil
	}
	return value, err
}

// connection pages through the nodes. Like GitHub, it demands a page size, which the schema leaves optional.
func connection(typeName string, nodes []object) resolver {
	const cursorPrefix = "cursor-"
	return func(args arguments) (any, error) {
		if args.First < 1 || args.First > 100 {
			return nil, errors.New("first must be from 1 to 100")
		}
		start := 0
		if args.After != "" {
			var err error
			if start, err = strconv.Atoi(strings.TrimPrefix(args.After, cursorPrefix)); err != nil || start < 0 {
				return nil, fmt.Errorf("%q is no cursor", args.After)
			}
		}
		start = min(start, len(nodes))
		end := min(start+min(args.First, pageSize), len(nodes))
		info := object{"__typename": "PageInfo", "hasNextPage": end < len(nodes), "endCursor": nil}
		if end > start {
			info["endCursor"] = fmt.Sprint(cursorPrefix, end)
		}
		return object{"__typename": typeName + "Connection", "nodes": nodes[start:end], "totalCount": len(nodes), "pageInfo": info}, nil
	}
}
