package forgetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Origin returns the path of the bare repository acme/widgets. Pushes straight to it meet no rule.
func (s *Server) Origin() string { return s.pathOf(upstream) }

// Fork returns the path of the bare repository dev/widgets, which exists only after a fork.
func (s *Server) Fork() string { return s.pathOf(fork) }

func (s *Server) pathOf(repo string) string { return filepath.Join(s.folder, repo+".git") }

func (s *Server) importRepository(source string) (err error) {
	if _, err := runGit(source, "clone", "--bare", "--no-hardlinks", ".", s.Origin()); err != nil {
		return err
	}
	if s.defaultBranch, err = runGit(source, "symbolic-ref", "--short", "HEAD"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.folder, "update"), []byte(updateHook), 0o700)
}

// gitEnv keeps out the settings of whoever runs the tests.
func gitEnv(config ...string) []string {
	config = append(config, "gc.auto=0", "maintenance.auto=false")
	env := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, fmt.Sprint("GIT_CONFIG_COUNT=", len(config))}
	for i, entry := range config {
		key, value, _ := strings.Cut(entry, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return env
}

func runGit(folder string, args ...string) (string, error) {
	var stderr strings.Builder
	git := exec.Command("git", args...)
	git.Dir, git.Env, git.Stderr = folder, gitEnv(), &stderr
	output, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

func (s *Server) git(repo string, args ...string) (string, error) {
	return runGit(s.pathOf(repo), args...)
}

// resolve returns the commit that a name stands for, or "".
func (s *Server) resolve(repo, name string) string {
	sha, _ := s.git(repo, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return sha
}

// tip returns the commit at the end of a branch, or "".
func (s *Server) tip(repo, branch string) string { return s.resolve(repo, "refs/heads/"+branch) }

// contains reports whether a commit is in the history of another.
func (s *Server) contains(repo, history, commit string) bool {
	_, err := s.git(repo, "merge-base", "--is-ancestor", commit, history)
	return err == nil
}

func (s *Server) fileAt(sha, path string) (content string, found bool) {
	content, err := s.git(upstream, "cat-file", "blob", sha+":"+path)
	return content, err == nil
}

func (s *Server) mergesCleanly(base, head string) (bool, error) {
	_, err := s.git(upstream, "merge-tree", "--write-tree", "--allow-unrelated-histories", base, head)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

// followBranches brings open pull requests up to date. It runs before every request,
// because tests also push straight to the bare repositories.
func (s *Server) followBranches() error {
	tips := map[string]map[string]string{}
	tip := func(repo, branch string) string {
		if tips[repo] == nil {
			tips[repo] = map[string]string{}
			refs, _ := s.git(repo, "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads") // A repository that is gone has none.
			for pair := range slices.Chunk(strings.Fields(refs), 2) {
				tips[repo][pair[0]] = pair[1]
			}
		}
		return tips[repo][branch]
	}
	for _, i := range s.issues {
		p := i.pull
		if p == nil || i.closed {
			continue
		}
		head, base := tip(p.headRepo, p.head), tip(upstream, p.base)
		if head != "" && head != p.headSHA {
			if _, err := s.git(upstream, "fetch", "--no-tags", s.pathOf(p.headRepo), fmt.Sprintf("+refs/heads/%s:refs/pull/%d/head", p.head, i.number)); err != nil {
				return err
			}
			p.headSHA = head
			s.notePush(p.headRepo)
		}
		if base != "" && base != p.baseSHA {
			if p.baseSHA = base; s.contains(upstream, base, p.headSHA) {
				p.mergedAt = now()
			}
		}
		if p.mergedAt == "" {
			p.baseWhileOpen = p.baseSHA
		}
		i.closed = head == "" || base == "" || p.mergedAt != ""
	}
	return nil
}
