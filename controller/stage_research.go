package controller

import (
	"context"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/role"
)

func (d *driver) research(ctx context.Context) (result, error) {
	found, err := consult[role.Research](ctx, d, d.run.Settings.Models.Researcher)
	return result{proceed, text.Pluralize(len(found.Findings), "finding")}, err
}
