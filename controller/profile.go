package controller

import (
	"context"

	"golang.org/x/sync/errgroup"

	"gh-factory/skills/profile"
)

// Profile describes the target's commit, with secrets redacted. It runs nothing of the repository's.
func (c *Controller) Profile(ctx context.Context, target Target) (profile.Profile, error) {
	s, err := c.locate(ctx, target)
	if err != nil {
		return profile.Profile{}, err
	}
	// Only the operator's settings name secrets, so the repository's are not read, and cannot be in the way.
	operator := site{github: s.github}
	var base survey
	var both errgroup.Group
	both.Go(func() error { return c.configure(ctx, &operator, "") })
	both.Go(func() (err error) {
		base, err = surveyBase(ctx, s)
		return asSetupError(err)
	})
	if err := both.Wait(); err != nil {
		return profile.Profile{}, err
	}
	return redacted(c.redactorFor(operator), base.profile)
}
