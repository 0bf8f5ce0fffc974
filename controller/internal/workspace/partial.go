package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isPartial reports whether an object store was filled through a filter, and so may lack what its commits name.
func isPartial(objects string) bool {
	return slices.ContainsFunc(objectDirs(objects, 0), func(dir string) bool {
		packs, _ := os.ReadDir(filepath.Join(dir, "pack")) // A store may have no packs.
		return slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return strings.HasSuffix(pack.Name(), ".promisor") })
	})
}

// missing lists the files and folders of a commit or tree that are not here.
func (g git) missing(ctx context.Context, hash string) ([]string, error) {
	out, err := g.text(ctx, "rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", "--end-of-options", hash)
	return strings.Fields(strings.ReplaceAll(out, "?", "")), err
}

// requireFiles refuses a commit or tree that a partial clone holds only in part. Fetching the rest would write to the clone.
func (c *Clone) requireFiles(ctx context.Context, hash string) error {
	if !c.partial {
		return nil
	}
	missing, err := c.git.missing(ctx, hash)
	if err != nil || len(missing) == 0 {
		return err
	}
	return fmt.Errorf("%s is a partial clone, and lacks files of %.12s. This fetches them there, and leaves the checkout as it is:\n"+
		"  git diff --shortstat $(git hash-object -t tree /dev/null) %.12[2]s", c.Root, hash)
}

// upstream is the name under which a staging repository's git knows the remote that it fetches from.
const upstream = "upstream"

// fetcher is a git that reaches remote as upstream. The remote takes a partial clone's commits for whole ones, so
// git must then accept gaps and fill them on demand. It does that only under a filter, and this one passes every file.
func (r *Staging) fetcher(ctx context.Context, remote Remote) git {
	g := r.git.online(ctx, r.user, r.environ, remote)
	const section = "remote." + upstream
	g.flags = slices.Concat(g.flags, []string{"-c", section + ".url=" + remote.URL})
	if r.Clone.partial {
		g.flags = append(g.flags, "-c", section+".promisor=true", "-c", section+".partialCloneFilter=blob:limit=1g")
	}
	return g
}

// complete fetches the files of a commit that the remote left out because a partial clone seemed to have them.
func (r *Staging) complete(ctx context.Context, remote Remote, commit string) error {
	if !r.Clone.partial {
		return nil
	}
	missing, err := r.git.missing(ctx, commit)
	if err != nil || len(missing) == 0 {
		return err
	}
	g := r.fetcher(ctx, remote)
	g.flags = slices.Concat(g.flags, []string{"-c", "fetch.negotiationAlgorithm=noop"})
	_, err = g.feed(ctx, strings.Join(missing, "\n")+"\n", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--stdin", upstream)
	return err
}
