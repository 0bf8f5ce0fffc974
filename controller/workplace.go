package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/sandbox"
	"gh-factory/skills/profile"
)

// workplace is a workspace with its sandbox, and what is known of its base.
type workplace struct {
	*workspace.Workspace
	sandbox *sandbox.Sandbox
	scratch string
	base    survey
	// shown is the tree that the files are known to match, or empty.
	shown string
}

// survey is what a tree holds.
type survey struct {
	// paths are sorted.
	paths         []string
	hasSubmodules bool
	profile       profile.Profile
}

func (s survey) has(file string) bool {
	_, found := slices.BinarySearch(s.paths, file)
	return found
}

func (c *Controller) newWorkplace(ctx context.Context, s site, dir string) (*workplace, error) {
	w, err := workspace.Open(ctx, s.clone, dir, s.baseSHA)
	if err != nil {
		return nil, asSetupError(err)
	}
	place := &workplace{Workspace: w, scratch: filepath.Join(dir, "scratch")}
	if place.base, err = place.survey(ctx, w.BaseTree); err != nil {
		return nil, asSetupError(err)
	}
	settings := s.settings.Sandbox
	repository := sha256.Sum256([]byte(s.clone.GitDir))
	place.sandbox, err = sandbox.New(ctx, sandbox.Options{
		Mode: sandbox.Mode(settings.Mode), Workspace: w.Dir, GitPaths: w.GitPaths,
		Cache: filepath.Join(c.cachesDir(), fmt.Sprintf("%x", repository[:8])), Scratch: place.scratch,
		Hidden:    []string{s.clone.Root, s.clone.GitDir, c.dataDir, c.ghConfigDir()},
		ReadPaths: settings.ReadPaths, Network: settings.Network, Services: settings.Services,
		Passthrough: s.settings.EnvPassthrough, InstallEnv: settings.InstallEnv, InstallFiles: settings.InstallFiles,
		Environ: c.options.Environ,
	})
	if err != nil {
		return nil, asSetupError(err)
	}
	return place, nil
}

func (c *Controller) ghConfigDir() string {
	configHome := cmp.Or(c.getenv("XDG_CONFIG_HOME"), filepath.Join(c.getenv("HOME"), ".config"))
	return cmp.Or(c.getenv("GH_CONFIG_DIR"), filepath.Join(configHome, "gh"))
}

// close leaves the workspace, for a resume or for a person to look at.
func (p *workplace) close() { _ = p.sandbox.Close() }

func (p *workplace) survey(ctx context.Context, tree string) (survey, error) {
	return surveyTree(ctx, p.List, tree)
}

// surveyTree reads git's objects, so no link or untracked file in a work tree can mislead it.
func surveyTree(ctx context.Context, list func(context.Context, string) (*workspace.Listing, error), hash string) (survey, error) {
	listing, err := list(ctx, hash)
	if err != nil {
		return survey{}, err
	}
	defer listing.Close()
	found := survey{paths: listing.Paths(), hasSubmodules: listing.Submodules != nil}
	found.profile = profile.Scan(profile.Source{Files: listing.Files, Links: listing.Links, Read: func(file string) ([]byte, error) {
		content, err := listing.Read(file, profile.MaxManifestBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = profile.ErrTooLarge
		}
		return content, err
	}})
	// The scan takes a read that was interrupted for a broken manifest.
	return found, ctx.Err()
}

// show makes the files match tree, and leaves ignored files and the paths in keep.
func (p *workplace) show(ctx context.Context, tree string, keep []string) error {
	if p.shown == tree {
		return nil
	}
	p.shown = ""
	if err := p.Checkout(ctx, tree, keep); err != nil {
		return err
	}
	p.shown = tree
	return nil
}

// clearForCommands leaves nothing but tree and the paths in keep.
func (p *workplace) clearForCommands(ctx context.Context, tree string, keep []string) error {
	p.shown = ""
	return p.Scrub(ctx, tree, keep)
}

// relative turns a path as a model wrote it into one as git lists it.
func (p *workplace) relative(file string) string {
	return path.Clean(strings.TrimPrefix(file, p.Dir+"/"))
}
