package toolbox

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"
)

type globArgs struct {
	Pattern string   `json:"pattern" jsonschema:"Such as src/**/*.{ts,tsx}; without a slash, at any depth"`
	Paths   pathList `json:"paths,omitempty"`
}

func (globArgs) Shape(schema *jsonschema.Schema) { schema.Properties["paths"] = pathListSchema() }

func (t *Toolbox) glob(ctx context.Context, args globArgs) (string, error) {
	ctx, cancel := withSearchDeadline(ctx)
	defer cancel()
	names, err := t.candidates(ctx, args.Paths, args.Pattern)
	if err != nil {
		return "", err
	}
	found := newResults(ctx, 0)
	for _, name := range names {
		if found.full {
			break
		}
		if _, err := t.root.Lstat(name); err == nil {
			found.add(t.options.Redactor.String(name))
		}
	}
	return found.answer(ctx, "")
}
