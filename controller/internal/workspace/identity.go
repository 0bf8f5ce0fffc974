package workspace

import "context"

// FirstCommit is where a commit's history begins. It is empty in a shallow clone, which cannot tell.
func (c *Clone) FirstCommit(ctx context.Context, commit string) (string, error) {
	if shallow, err := c.git.text(ctx, "rev-parse", "--is-shallow-repository"); err != nil || shallow == "true" {
		return "", err
	}
	return c.git.text(ctx, "rev-list", "--first-parent", "--max-parents=0", "--end-of-options", commit)
}
