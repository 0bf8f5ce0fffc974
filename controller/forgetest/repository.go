package forgetest

import (
	"hash/crc32"
	"net/http"
	"path"
	"strings"
)

const (
	upstream = "acme/widgets"
	fork     = developer + "/widgets"

	notForIntegration = "Resource not accessible by integration"
)

func ownerOf(repo string) string { return path.Dir(repo) }

func (s *Server) exists(repo string) bool {
	return repo == upstream || repo == fork && s.forked || repo == strangersFork && s.strangerForked
}

// idOf gives a name an id that never changes.
func idOf(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

func (s *Server) userFields(login string) fields {
	return fields{"login": login, "id": idOf(login), "type": accountType(login), "html_url": s.URL + "/" + login}
}

func (s *Server) getUser(*request) answer {
	if s.settings.ActionsToken {
		return failure(http.StatusForbidden, notForIntegration)
	}
	return encode(http.StatusOK, s.userFields(developer)).with("X-OAuth-Scopes", s.settings.Scopes)
}

func (s *Server) repositoryFields(repo string) fields {
	reads, owns := !s.settings.ActionsToken, repo == fork
	pushes := reads && (owns || s.canWrite(developer))
	result := fields{
		"id": idOf(repo), "name": path.Base(repo), "full_name": repo, "owner": s.userFields(ownerOf(repo)),
		"default_branch": s.defaultBranch, "archived": s.settings.Archived && !owns, "fork": owns, "allow_forking": !s.settings.NoForks,
		"private": s.settings.Private, "pushed_at": orNull(s.pushedAt[repo]),
		"html_url": s.URL + "/" + repo, "clone_url": s.URL + "/" + repo + ".git",
		"permissions": fields{"admin": reads && owns, "maintain": reads && owns, "push": pushes, "triage": pushes, "pull": reads},
	}
	if owns {
		result["parent"], result["source"] = s.repositoryFields(upstream), s.repositoryFields(upstream)
	}
	return result
}

func (s *Server) getRepository(r *request) answer {
	return encode(http.StatusOK, s.repositoryFields(r.repo))
}

type forkRequest struct {
	DefaultBranchOnly bool `json:"default_branch_only"`
}

func (s *Server) createFork(r *request, body forkRequest) answer {
	switch {
	case s.settings.ActionsToken:
		return failure(http.StatusForbidden, notForIntegration)
	case s.settings.NoForks:
		return failure(http.StatusForbidden, "The repository exists, but forking is disabled.")
	case !s.forked:
		// As on GitHub, a fork can reach all of its parent's objects.
		args := []string{"clone", "--bare", "--shared", s.Origin(), s.Fork()}
		if body.DefaultBranchOnly {
			args = append(args, "--single-branch")
		}
		if _, err := runGit(s.folder, args...); err != nil {
			return s.broken(r, err)
		}
		s.forked = true
	}
	return encode(http.StatusAccepted, s.repositoryFields(fork))
}

func (s *Server) listRules(r *request) answer {
	// A client has to pass over the types that it does not know.
	rules := []fields{{"type": "copilot_code_review", "parameters": fields{"review_on_push": false, "review_draft_pull_requests": false}}}
	if r.repo == upstream && s.settings.SignedCommits == byRuleset {
		rules = append(rules, fields{"type": "required_signatures"})
	}
	if r.repo == upstream && len(s.settings.RequiredChecks) > 0 {
		var checks []fields
		for _, name := range s.settings.RequiredChecks {
			checks = append(checks, fields{"context": name})
		}
		rules = append(rules, fields{
			"type":       "required_status_checks",
			"parameters": fields{"required_status_checks": checks, "strict_required_status_checks_policy": false},
		})
	}
	for _, rule := range rules {
		rule["ruleset_id"], rule["ruleset_source_type"], rule["ruleset_source"] = 1, "Repository", r.repo
	}
	return list(r, append(rules, s.listedRules(r.repo, r.PathValue("branch"))...))
}

func (s *Server) getPermission(r *request) answer {
	login, role := r.PathValue("username"), "read"
	if s.canWrite(login) {
		role = "write"
	}
	user := s.userFields(login)
	user["permissions"] = fields{"admin": false, "maintain": false, "push": s.canWrite(login), "triage": s.canWrite(login), "pull": true}
	return encode(http.StatusOK, fields{"permission": role, "role_name": role, "user": user})
}

func (s *Server) getCommit(r *request) answer {
	sha := s.resolve(r.repo, r.PathValue("commit_sha"))
	if sha != r.PathValue("commit_sha") {
		return notFound()
	}
	raw, err := s.git(r.repo, "cat-file", "commit", sha)
	if err != nil {
		return s.broken(r, err)
	}
	header, message, _ := strings.Cut(raw, "\n\n")
	parents := []fields{}
	commit := fields{"sha": sha, "message": message, "verification": fields{"verified": false, "reason": "unsigned"}}
	for line := range strings.SplitSeq(header, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			commit["tree"] = fields{"sha": value}
		case "parent":
			parents = append(parents, fields{"sha": value})
		case "gpgsig":
			commit["verification"] = fields{"verified": true, "reason": "valid"}
		}
	}
	commit["parents"] = parents
	return encode(http.StatusOK, commit)
}
