package controller

import (
	"context"

	"gh-factory/controller/internal/role"
)

func (d *driver) refine(ctx context.Context) (result, error) {
	specification, err := consult[role.Specification](ctx, d, d.run.Settings.Models.Refiner)
	if err != nil {
		return result{}, err
	}
	if latest[role.Assessment](d.run).NeedsResearch {
		return result{research, specification.Problem}, nil
	}
	return result{proceed, specification.Problem}, nil
}
