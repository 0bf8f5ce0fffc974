package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otiai10/copy"
)

// placeholder is what git shows of a hidden file.
const placeholder = "This file is hidden by repository.hidden_paths.\n"

// View is a git directory for commands that holds only the base's history and the work so far, without what is hidden.
// Leaving out refs would not do, as git lists and reads any object that it can reach.
type View struct {
	// GitPaths are the folders that git needs, the git directory first.
	GitPaths []string
	hidden   Hidden
	// withheld are the blobs that ever lay at a hidden path.
	withheld map[string]bool
}

// ShowOnlyBase makes a view the one that the work tree's git uses, from the next Checkout or Scrub on.
func (w *Workspace) ShowOnlyBase(ctx context.Context, archives string) (err error) {
	if w.usual, err = w.NewView(ctx, archives, nil); err == nil {
		w.GitPaths = w.usual.GitPaths
	}
	return err
}

// NewView keeps the bulk of the history in archives, for later workspaces. The view is ready after the next Checkout or Scrub.
func (w *Workspace) NewView(ctx context.Context, archives string, hidden Hidden) (*View, error) {
	archive, err := w.archiveFor(ctx, archives, hidden)
	if w.clone.partial && gitSaid(err, "unable to read tree") {
		return nil, fmt.Errorf("%s lacks the folders of older commits, which repository.hidden_paths needs: clone it again with --filter=blob:none, or with no filter", w.clone.Root)
	} else if err != nil {
		return nil, fmt.Errorf("set the base's history apart: %w", err)
	}
	dir := filepath.Join(filepath.Dir(w.gitDir), fmt.Sprint("view-", len(w.views)))
	v := &View{GitPaths: []string{dir, archive.objects()}, hidden: hidden, withheld: archive.withheld}
	refs, err := w.git.text(ctx, "for-each-ref", "--merged", w.Base, "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return nil, err
	}
	wanted := []string{w.Base, "^" + archive.tip}
	for line := range strings.Lines(refs) {
		wanted = append(wanted, strings.Fields(line)[0])
	}
	replacements, blobs, err := w.replaceWithheld(ctx, v)
	if err == nil {
		err = errors.Join(Remove(dir), os.MkdirAll(filepath.Join(dir, "refs"), 0o700), os.MkdirAll(filepath.Join(dir, "objects/info"), 0o700),
			os.WriteFile(filepath.Join(dir, "objects/info/alternates"), []byte(archive.objects()+"\n"), 0o600),
			os.WriteFile(filepath.Join(dir, "packed-refs"), []byte(strings.TrimLeft(refs+"\n"+replacements, "\n")), 0o600),
			w.copyToView(v, "config", "shallow", "info"))
	}
	if err == nil {
		err = w.pack(ctx, filepath.Join(dir, "objects"), append(wanted, blobs...), v.withheld)
	}
	w.views = append(w.views, v)
	return v, err
}

// replaceWithheld returns refs by which git shows the placeholder, so that log -p does not fail, and the blobs that the view then needs.
// A blob that the base also has at an open path, such as the empty one, is not withheld.
func (w *Workspace) replaceWithheld(ctx context.Context, v *View) (refs string, blobs []string, _ error) {
	if len(v.withheld) == 0 {
		return "", nil, nil
	}
	entries, err := w.git.fields(ctx, "ls-tree", "-r", "-z", w.BaseTree)
	if err != nil {
		return "", nil, err
	}
	for _, entry := range entries {
		header, file, _ := strings.Cut(entry, "\t") // MODE TYPE HASH\tPATH
		if blob := header[strings.LastIndexByte(header, ' ')+1:]; v.withheld[blob] && !v.hidden.Matches(file) {
			delete(v.withheld, blob)
			blobs = append(blobs, blob)
		}
	}
	standIn, err := w.Store(ctx, placeholder)
	var lines strings.Builder
	for blob := range v.withheld {
		fmt.Fprintf(&lines, "%s refs/replace/%s\n", standIn, blob)
	}
	return lines.String(), append(blobs, standIn), err
}

func (w *Workspace) copyToView(v *View, names ...string) error {
	for _, name := range names {
		// Git tells by the index's time which files may have changed unseen.
		if err := copy.Copy(filepath.Join(w.gitDir, name), filepath.Join(v.GitPaths[0], name), copy.Options{PreserveTimes: true}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// follow brings a view in line with the work tree, which now holds head.
func (w *Workspace) follow(ctx context.Context, v *View, head string) error {
	err := w.copyToView(v, "HEAD", "index")
	if err == nil && head != w.Base {
		err = w.withholdSince(ctx, w.Base, head, v.hidden, v.withheld)
		if err == nil {
			err = w.pack(ctx, filepath.Join(v.GitPaths[0], "objects"), []string{head, "^" + w.Base}, v.withheld)
		}
	}
	if err != nil || v.hidden == nil {
		return err
	}
	// Otherwise git would call them deleted.
	files, err := w.git.fields(ctx, "ls-files", "-z")
	files = slices.DeleteFunc(files, func(file string) bool { return !v.hidden.Matches(file) })
	if err == nil && len(files) > 0 {
		_, err = w.git.with("GIT_INDEX_FILE="+filepath.Join(v.GitPaths[0], "index")).feed(ctx, strings.Join(files, "\x00")+"\x00", "update-index", "-z", "--skip-worktree", "--stdin")
	}
	return err
}

// pointAt has git in the work tree use a view, or with nil the workspace's own git directory.
func (w *Workspace) pointAt(v *View) error {
	dir, gitFile := w.gitDir, filepath.Join(w.Dir, ".git")
	if v != nil {
		dir = v.GitPaths[0]
	}
	// The link that a command may have left at .git must be gone before the write.
	if err := os.RemoveAll(gitFile); err != nil {
		return err
	}
	return os.WriteFile(gitFile, []byte("gitdir: "+dir+"\n"), 0o600)
}
