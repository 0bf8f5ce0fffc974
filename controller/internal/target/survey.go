package target

import (
	"context"
	"errors"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/workspace"
	"gh-factory/skills/profile"
)

// Survey is what a tree holds.
type Survey struct {
	// Paths are sorted.
	Paths      []string
	Submodules []string
	Profile    profile.Profile
}

// Has reports whether the tree holds the file.
func (s Survey) Has(file string) bool {
	_, found := slices.BinarySearch(s.Paths, file)
	return found
}

// SurveyBase checks nothing out.
func (t *Resolved) SurveyBase(ctx context.Context) (Survey, error) {
	return SurveyTree(ctx, t.Clone.List, t.BaseSHA)
}

// SurveyTree reads git's objects, so no link or untracked file in a work tree can mislead it.
func SurveyTree(ctx context.Context, list func(context.Context, string) (*workspace.Listing, error), hash string) (Survey, error) {
	listing, err := list(ctx, hash)
	if err != nil {
		return Survey{}, err
	}
	defer listing.Close()
	found := Survey{Paths: listing.Paths(), Submodules: listing.Submodules}
	found.Profile = profile.Scan(sourceOf(listing))
	// The scan takes a read that was interrupted for a broken manifest.
	return found, ctx.Err()
}

// SurveyTouched is what the projects that hold the changed files are made with. whole is the tree's own profile.
func SurveyTouched(ctx context.Context, w *workspace.Workspace, tree string, whole profile.Profile, changed []string) (profile.Normalized, error) {
	if len(whole.Projects) < 2 {
		return whole.Normalize(), nil
	}
	listing, err := w.List(ctx, tree)
	if err != nil {
		return profile.Normalized{}, err
	}
	defer listing.Close()
	return whole.Touched(sourceOf(listing), changed), ctx.Err()
}

func sourceOf(listing *workspace.Listing) profile.Source {
	return profile.Source{Files: listing.Files, Links: listing.Links, Read: func(file string) ([]byte, error) {
		content, err := listing.Read(file, profile.MaxManifestBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = profile.ErrTooLarge
		}
		return content, err
	}}
}

// CommandsInForce fills the lists that are not configured with detected ones, and has the parts of "lint && test" judged apart.
func CommandsInForce(configured config.Commands, detected profile.Commands) config.Commands {
	for _, list := range []struct {
		configured *[]string
		detected   []string
	}{
		{&configured.Install, detected.Install}, {&configured.Update, detected.Update},
		{&configured.Build, detected.Build}, {&configured.Verify, detected.Verify},
	} {
		if *list.configured == nil {
			*list.configured = list.detected
		}
	}
	var parts []string
	for _, command := range configured.Verify {
		if slices.Contains(detected.Verify, command) {
			parts = append(parts, command)
		} else {
			parts = append(parts, profile.Parts(command)...)
		}
	}
	if len(parts) > len(configured.Verify) {
		configured.Verify = parts
	}
	return configured
}

// AllCommands lists the commands of every phase.
func AllCommands(m config.Commands) []string {
	return slices.Concat(m.Install, m.Update, m.Setup, m.Build, m.Verify)
}
