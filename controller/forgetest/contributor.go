package forgetest

import "time"

// strangersFork belongs to somebody who cannot write to the repository.
const strangersFork = "stranger/widgets"

// StrangersFork makes the bare repository stranger/widgets, and returns its path.
func (s *Server) StrangersFork() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := runGit(s.folder, "clone", "--bare", "--shared", s.Origin(), s.pathOf(strangersFork))
	s.strangerForked = true
	return s.pathOf(strangersFork), err
}

// OpenForkPull opens the stranger's pull request from that fork.
func (s *Server) OpenForkPull(branch, title, body string, maintainersMayEdit bool) error {
	return s.act(func() error {
		wanted := pullRequest{Title: title, Body: body, Head: "stranger:" + branch, Base: s.defaultBranch, MaintainerCanModify: &maintainersMayEdit}
		if _, refused := s.openPull("stranger", wanted); refused != nil {
			return refused
		}
		return s.followBranches()
	})
}

// mayEditFork holds for a maintainer whom a pull request allows it. A job's token is for its own repository alone.
func (s *Server) mayEditFork() bool {
	for _, i := range s.issues {
		if i.pull != nil && !i.closed && i.pull.headRepo == strangersFork && i.pull.maintainerCanModify {
			return s.canWrite(s.viewer())
		}
	}
	return false
}

func (s *Server) notePush(repo string) { s.pushedAt[repo] = time.Now().UTC().Format(time.RFC3339) }
