package target

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
)

// Target selects a repository, a commit and a table of models. Its zero value
// is the current folder's HEAD, with the default models. Repo is a path, or names a repository on GitHub.
type Target struct{ Repo, Base, ModelProfile string }

// Resolved is a Target, found.
type Resolved struct {
	// BaseIsUnmerged is set for a base that holds a model's or a stranger's code. Later runs share nothing that its commands write.
	BaseIsUnmerged bool
	// Untrusted is set for a fork's code, whose install gets no credentials.
	Untrusted bool
	// FindsHosts has install start from an empty cache and reach any host, so that all it needs is noted.
	FindsHosts bool
	// Replay is set when the base is the parent of a past fix.
	Replay *record.Replay
	*Machine
	Clone    *workspace.Clone
	BaseSHA  string
	Settings config.Loaded
	Helpers  []toolbox.Helper
	// MirrorOf is HOST/OWNER/REPO when the clone is one of the cache's.
	MirrorOf string
	// Warnings are for the run that begins here.
	Warnings []string
	// Attached are the files of its attachments, by their names in its folder.
	Attached map[string][]byte
	// GitHub is nil, and Repo empty, until GitHub is needed.
	GitHub *forge.Client
	Repo   forge.Repository
	// Staging is a bare repository of the run's own. Fetches and pushes go through it, so the user's clone gains nothing.
	Staging *workspace.Staging
}

// Unresolved has no clone. What returns a Resolved with an error returns this.
func (m *Machine) Unresolved() *Resolved { return &Resolved{Machine: m} }

// Resolve finds the clone and the commit, and reads the settings.
func (m *Machine) Resolve(ctx context.Context, target Target) (*Resolved, error) {
	t, err := m.Locate(ctx, target)
	if err == nil {
		err = t.Configure(ctx, target.ModelProfile)
	}
	return t, err
}

// Locate is Resolve without the settings.
func (m *Machine) Locate(ctx context.Context, target Target) (_ *Resolved, err error) {
	t, dir := m.Unresolved(), cmp.Or(target.Repo, ".")
	if NamesRemote(dir) {
		dir, err = t.mirror(ctx, target)
	}
	if err == nil {
		t.Clone, err = workspace.OpenClone(ctx, dir, m.Environ)
	}
	if err == nil {
		t.BaseSHA, err = t.Clone.Resolve(ctx, cmp.Or(target.Base, "HEAD"))
	}
	if err != nil {
		return m.Unresolved(), stop.Setup(err)
	}
	return t, nil
}

// NamesRemote lets a folder win over a repository of the same name.
func NamesRemote(repo string) bool {
	_, err := os.Stat(repo)
	return err != nil && strings.Contains(repo, "/") && !strings.ContainsAny(repo[:1], "/.~")
}

func (t *Resolved) mirror(ctx context.Context, target Target) (dir string, err error) {
	repo, err := forge.ParseRepo(t.Environ, target.Repo)
	if err != nil {
		return "", stop.Setupf("%s is not a folder, and %w", target.Repo, err)
	}
	if err := t.Configure(ctx, target.ModelProfile); err != nil {
		return "", err
	}
	if err := t.Connect(ctx, repo); err != nil {
		return "", err
	}
	t.MirrorOf = t.Repo.Qualified()
	dir = filepath.Join(t.CachesDir(), "clones", strings.ToLower(t.MirrorOf))
	t.Announce("updating the clone of " + t.Repo.String())
	return dir, t.GitHub.Mirror(ctx, t.Repo, dir)
}

// CloneOf names a recorded run's repository again.
func CloneOf(run *record.Run) Target {
	target := Target{Repo: run.Repository, ModelProfile: run.ModelProfile}
	if _, err := os.Stat(run.Repository); err != nil && run.MirrorOf != "" {
		target.Repo = run.MirrorOf
	}
	return target
}

// NewRun starts a record on the target's commit, with its settings. An unresolved target gives one that has no repository.
func (t *Resolved) NewRun() *record.Run {
	now := time.Now().UTC()
	run := &record.Run{
		Format: record.Format, ID: record.NewID(now), CreatedAt: now, UpdatedAt: now, Stage: record.Prepare, Route: record.RouteFull,
		MirrorOf: t.MirrorOf, BaseSHA: t.BaseSHA, Verification: record.Unverified,
		OwnProvider: t.Settings.Provider != nil, Settings: t.Settings.Policy, ModelsFrom: record.ModelsPackaged, Replay: t.Replay,
	}
	if t.Clone != nil {
		run.Repository = t.Clone.Root
	}
	return run
}
