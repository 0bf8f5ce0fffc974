package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/repository"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/process"
)

// Repo names a repository.
type Repo struct{ Host, Owner, Name string }

// String is OWNER/REPO.
func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Qualified is HOST/OWNER/REPO.
func (r Repo) Qualified() string { return r.Host + "/" + r.String() }

// RepoNamed undoes Qualified.
func RepoNamed(qualified string) (repo Repo) {
	repo.Host, qualified, _ = strings.Cut(qualified, "/")
	repo.Owner, repo.Name, _ = strings.Cut(qualified, "/")
	return repo
}

// Is ignores letter case, as GitHub does.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.Qualified(), other.Qualified()) }

var (
	ownerAndName = lazy.Regexp(`^\w[\w-]*/[\w.-]*[\w-][\w.-]*$`)
	shortRef     = lazy.Regexp(`^(?:([^#\s]+)#|#)?(\d{1,9})$`)
	webRef       = lazy.Regexp(`(?i)^(?:https?://)?([^/]+/[^/]+/[^/]+)/(?:issues|pull)/(\d{1,9})(?:[/?#].*)?$`)
	sshRemote    = lazy.Regexp(`^(?:(?:git\+)?ssh://)?(?:[^@/:]+@)?(\w[\w.-]*)(?::\d+/|:/?|/)([^:]+)$`)
)

// ParseRepo reads OWNER/REPO, HOST/OWNER/REPO or a URL.
func ParseRepo(environ []string, text string) (Repo, error) {
	parsed, err := repository.ParseWithHost(strings.TrimSuffix(text, "/"), defaultHost(environ))
	repo := Repo{Owner: parsed.Owner, Name: strings.TrimSuffix(parsed.Name, ".git")}
	if err != nil || !ownerAndName().MatchString(repo.String()) || strings.Trim(parsed.Host, ".") == "" {
		return Repo{}, errors.New("a repository is named as OWNER/REPO, HOST/OWNER/REPO or its URL")
	}
	h, err := resolveHost(environ, parsed.Host)
	repo.Host = h.name
	return repo, err
}

// Reference is an issue or a pull request. Its Repo is the zero value when only a number was given.
type Reference struct {
	Repo   Repo
	Number int
}

// ParseReference reads 123, #123, OWNER/REPO#123 or a URL.
func ParseReference(environ []string, text string) (ref Reference, err error) {
	match := webRef().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		match = shortRef().FindStringSubmatch(strings.TrimSpace(text))
	}
	if match != nil {
		ref.Number, _ = strconv.Atoi(match[2])
	}
	if ref.Number == 0 {
		return ref, fmt.Errorf("%.80q names no issue or pull request: give 123, OWNER/REPO#123 or its URL", text)
	}
	if match[1] != "" {
		ref.Repo, err = ParseRepo(environ, match[1])
	}
	return ref, err
}

// ReposOf lists the GitHub repositories that a clone belongs to. The first is the one that gh would choose.
func ReposOf(ctx context.Context, environ []string, clone *workspace.Clone) ([]Repo, error) {
	remotes, err := clone.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	rank := func(remote workspace.NamedRemote) int {
		if remote.Resolved != "" {
			return 3
		}
		return slices.Index([]string{"origin", "github", "upstream"}, remote.Name)
	}
	slices.SortStableFunc(remotes, func(a, b workspace.NamedRemote) int { return rank(b) - rank(a) })
	var repos []Repo
	if named := process.Getenv(environ, "GH_REPO"); named != "" {
		repo, err := ParseRepo(environ, named)
		if err != nil {
			return nil, fmt.Errorf("GH_REPO: %w", err)
		}
		repos = append(repos, repo)
	}
	var unknown error
	for _, remote := range remotes {
		repo, err := repoAt(ctx, environ, remote.URLs)
		if unknown = cmp.Or(unknown, err); err != nil {
			continue
		}
		if chosen, err := ParseRepo(environ, repo.Host+"/"+remote.Resolved); err == nil && strings.Contains(remote.Resolved, "/") {
			repos = append(repos, chosen)
		}
		repos = append(repos, repo)
	}
	if repo, err := ParseRepo(environ, process.Getenv(environ, "GITHUB_REPOSITORY")); err == nil {
		repos = append(repos, repo)
	}
	if len(repos) > 0 {
		return repos, nil
	}
	if unknown != nil {
		return nil, fmt.Errorf("no remote of %s is on GitHub (%w): add one, or set GH_REPO", clone.Root, unknown)
	}
	return nil, fmt.Errorf("%s has no remote: add the GitHub repository with git remote add, or set GH_REPO", clone.Root)
}

func repoAt(ctx context.Context, environ, urls []string) (repo Repo, err error) {
	err = errors.New("its address is a path")
	for _, address := range urls {
		if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
			repo, err = ParseRepo(environ, address)
		} else if ssh := sshRemote().FindStringSubmatch(address); ssh != nil && strings.Contains(address, ":") {
			if repo, err = ParseRepo(environ, ssh[1]+"/"+ssh[2]); err != nil {
				repo, err = ParseRepo(environ, sshHostName(ctx, environ, ssh[1])+"/"+ssh[2])
			}
		}
		if err == nil {
			break
		}
	}
	return repo, err
}

// sshHostName looks an alias up in the user's ssh configuration. go-gh's translator would hand ssh the token too.
func sshHostName(ctx context.Context, environ []string, alias string) string {
	var out strings.Builder
	_, _ = process.Run(ctx, process.Command{ // Without ssh, there is no alias.
		Path: "ssh", Args: []string{"-G", alias}, Stdout: &out, Timeout: 10 * time.Second,
		Env: []string{"PATH=" + process.Getenv(environ, "PATH"), "HOME=" + process.Getenv(environ, "HOME")},
	})
	for line := range strings.Lines(out.String()) {
		if name, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(name)
		}
	}
	return alias
}

// ReferenceOf names a recorded issue.
func ReferenceOf(issue *record.Issue) Reference {
	return Reference{Repo: RepoNamed(issue.Repository), Number: issue.Number}
}
