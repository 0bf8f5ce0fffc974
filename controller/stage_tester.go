package controller

import (
	"context"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/role"
)

// test never sends a change back: its findings go to the reviewer, who decides.
func (d *driver) test(ctx context.Context) (result, error) {
	report, err := consult[role.TestReport](ctx, d, d.run.Settings.Models.Tester)
	if len(report.Findings) == 0 {
		return result{proceed, "no findings"}, err
	}
	return result{proceed, text.Pluralize(len(report.Findings), "finding") + " for the reviewer"}, err
}
