package forgetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type pull struct {
	headRepo, head, headSHA string
	base, baseSHA           string
	baseWhileOpen           string
	draft                   bool
	maintainerCanModify     bool
	mergedAt                string
	reviewers, teams        []string
	reviews                 []review
}

func (p *pull) headLabel() string { return ownerOf(p.headRepo) + ":" + p.head }

func pullNodeID(i *issue) string { return fmt.Sprint("PR_", i.id) }

// pull returns nil unless the number is a pull request's.
func (s *Server) pull(number int) *issue {
	if i := s.issue(number); i != nil && i.pull != nil {
		return i
	}
	return nil
}

func (s *Server) pullIn(r *request) *issue {
	if r.repo != upstream {
		return nil
	}
	return s.pull(int(r.integer("pull_number")))
}

// pullFields is the short form, which lists have. It lacks merged and mergeable.
func (s *Server) pullFields(i *issue) fields {
	p := i.pull
	end := func(repo, branch, sha string) fields {
		owner := ownerOf(repo)
		return fields{"label": owner + ":" + branch, "ref": branch, "sha": sha, "repo": s.repositoryFields(repo), "user": s.userFields(owner)}
	}
	reviewers := []fields{}
	for _, login := range p.reviewers {
		reviewers = append(reviewers, s.userFields(login))
	}
	result := s.issueFields(i)
	maps.Copy(result, fields{
		"node_id": pullNodeID(i), "draft": p.draft, "merged_at": orNull(p.mergedAt), "requested_reviewers": reviewers,
		"head": end(p.headRepo, p.head, p.headSHA), "base": end(upstream, p.base, p.baseSHA),
	})
	return result
}

func (s *Server) wholePull(r *request, status int, i *issue) answer {
	result := s.pullFields(i)
	result["merged"], result["maintainer_can_modify"], result["mergeable"] = i.pull.mergedAt != "", i.pull.maintainerCanModify, nil
	if !i.closed {
		clean, err := s.mergesCleanly(i.pull.baseSHA, i.pull.headSHA)
		if err != nil {
			return s.broken(r, err)
		}
		result["mergeable"] = clean
	}
	return encode(status, result)
}

func (s *Server) getPull(r *request) answer {
	i := s.pullIn(r)
	if i == nil {
		return notFound()
	}
	return s.wholePull(r, http.StatusOK, i)
}

func (s *Server) listPulls(r *request) answer {
	query := r.URL.Query()
	state, head, base := cmp.Or(query.Get("state"), "open"), query.Get("head"), query.Get("base")
	var all []fields
	for _, i := range s.issuesOf(r.repo) {
		switch {
		case i.pull == nil:
		case state != "all" && state != i.state():
		case base != "" && base != i.pull.base:
		case strings.Contains(head, ":") && head != i.pull.headLabel(): // GitHub ignores a head that has no owner.
		default:
			all = append(all, s.pullFields(i))
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(all)
	}
	return list(r, all)
}

// listPullCommits has those of the head that the base lacked before any merge.
func (s *Server) listPullCommits(r *request) answer {
	i := s.pullIn(r)
	if i == nil {
		return notFound()
	}
	listed, err := s.git(upstream, "rev-list", "--reverse", "--parents", i.pull.headSHA, "^"+i.pull.baseWhileOpen)
	if err != nil {
		return s.broken(r, err)
	}
	var all []fields
	for line := range strings.Lines(listed) {
		commits, parents := strings.Fields(line), []fields{}
		for _, parent := range commits[1:] {
			parents = append(parents, fields{"sha": parent})
		}
		all = append(all, fields{"sha": commits[0], "parents": parents})
	}
	return list(r, all)
}

func (s *Server) listPullFiles(r *request) answer {
	i := s.pullIn(r)
	if i == nil {
		return notFound()
	}
	span := i.pull.baseWhileOpen + "..." + i.pull.headSHA
	names, err := s.git(upstream, "diff", "--name-only", span)
	if err != nil {
		return s.broken(r, err)
	}
	var all []fields
	for name := range strings.FieldsSeq(names) {
		diff, _ := s.git(upstream, "diff", span, "--", name) // It worked above.
		_, hunks, _ := strings.Cut(diff, "\n@@")
		all = append(all, fields{"filename": name, "status": "modified", "patch": "@@" + hunks})
	}
	return list(r, all)
}

type pullRequest struct {
	Title, Body, Head, Base string
	Draft                   bool
	MaintainerCanModify     *bool `json:"maintainer_can_modify"`
}

func pullProblem(format string, args ...any) *problem {
	return &problem{Resource: "PullRequest", Code: "custom", Message: fmt.Sprintf(format, args...)}
}

func invalidPull(field string) *problem {
	return &problem{Resource: "PullRequest", Field: field, Code: "invalid"}
}

// openPull leaves the head's commit for followBranches to fetch.
func (s *Server) openPull(author string, wanted pullRequest) (*issue, *problem) {
	p := &pull{headRepo: upstream, head: wanted.Head, base: wanted.Base, baseSHA: s.tip(upstream, wanted.Base), draft: wanted.Draft}
	if owner, branch, qualified := strings.Cut(wanted.Head, ":"); qualified {
		p.headRepo, p.head = owner+"/widgets", branch
	}
	p.maintainerCanModify = p.headRepo != upstream && (wanted.MaintainerCanModify == nil || *wanted.MaintainerCanModify)
	isDuplicate := func(i *issue) bool { return i.pull != nil && !i.closed && i.pull.headLabel() == p.headLabel() }
	switch {
	case !s.exists(p.headRepo) || s.tip(p.headRepo, p.head) == "":
		return nil, invalidPull("head")
	case p.baseSHA == "":
		return nil, invalidPull("base")
	case wanted.Title == "":
		return nil, &problem{Resource: "PullRequest", Field: "title", Code: "missing_field"}
	case slices.ContainsFunc(s.issues, isDuplicate):
		return nil, pullProblem("A pull request already exists for %s.", p.headLabel())
	case s.contains(p.headRepo, p.baseSHA, "refs/heads/"+p.head):
		return nil, pullProblem("No commits between %s and %s", p.base, p.head)
	case p.draft && s.settings.NoDrafts:
		return nil, pullProblem("Draft pull requests are not supported in this repository.")
	}
	if refused := checkLength("Issue", wanted.Body); refused != nil {
		return nil, refused
	}
	i := s.addIssue(author, wanted.Title, wanted.Body)
	i.pull = p
	return i, nil
}

func (s *Server) createPull(r *request, body pullRequest) answer {
	if r.repo != upstream {
		return s.violation(r, http.StatusNotFound, "pull requests into the fork are not served")
	}
	if s.settings.NoPullRequests {
		return failure(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	}
	i, refused := s.openPull(s.viewer(), body)
	if refused != nil {
		return refused.answer()
	}
	if err := s.followBranches(); err != nil {
		return s.broken(r, err)
	}
	return s.wholePull(r, http.StatusCreated, i)
}

type pullUpdate struct {
	Title, State, Base  string
	Body                *string
	MaintainerCanModify *bool `json:"maintainer_can_modify"`
}

func (s *Server) updatePull(r *request, update pullUpdate) answer {
	i := s.pullIn(r)
	switch {
	case i == nil:
		return notFound()
	case !s.mayEdit(&i.comment):
		return needsWriteAccess()
	case update.Base != "" && s.tip(upstream, update.Base) == "":
		return invalidPull("base").answer()
	case update.State == "open" && (i.pull.mergedAt != "" || s.tip(i.pull.headRepo, i.pull.head) == ""):
		return invalidPull("state").answer()
	}
	if update.Body != nil {
		if refused := checkLength("Issue", *update.Body); refused != nil {
			return refused.answer()
		}
		i.edit(*update.Body)
	}
	if update.MaintainerCanModify != nil {
		i.pull.maintainerCanModify = *update.MaintainerCanModify && i.pull.headRepo == fork
	}
	i.title, i.pull.base = cmp.Or(update.Title, i.title), cmp.Or(update.Base, i.pull.base)
	i.closed = cmp.Or(update.State, i.state()) == "closed"
	if err := s.followBranches(); err != nil {
		return s.broken(r, err)
	}
	return s.wholePull(r, http.StatusOK, i)
}
