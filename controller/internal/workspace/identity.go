package workspace

import "context"

// withIdentity commits as the user, or as gh-factory where git knows no name.
func (g git) withIdentity(ctx context.Context) git {
	if g.run(ctx, "var", "GIT_COMMITTER_IDENT") != nil || g.run(ctx, "var", "GIT_AUTHOR_IDENT") != nil {
		return g.with(factoryIdentity()...)
	}
	return g
}

func factoryIdentity() []string {
	return []string{
		"GIT_AUTHOR_NAME=gh-factory", "GIT_AUTHOR_EMAIL=gh-factory@localhost",
		"GIT_COMMITTER_NAME=gh-factory", "GIT_COMMITTER_EMAIL=gh-factory@localhost",
	}
}
