package forgetest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// ciRule is described in cmd/gh-factory/testdata/README.md.
type ciRule struct {
	File             string
	Matches          *regexp.Regexp
	Branch           string
	PendingPolls     int
	AwaitingApproval bool
	Checks           []check
}

type check struct {
	Name        string
	Kind        checkKind
	Conclusion  string
	Log         string
	Annotations []string

	id int64
}

type checkKind string

const (
	actionsCheck checkKind = "actions"
	appCheck     checkKind = "app"
	statusCheck  checkKind = "status"

	pending = "pending"
	success = "success"
	failed  = "failure"
)

func (k checkKind) conclusions() []string {
	switch k {
	case actionsCheck, appCheck:
		return []string{pending, success, failed, "neutral", "cancelled", "skipped", "timed_out", "action_required", "stale"}
	case statusCheck:
		return []string{pending, success, failed, "error"}
	default:
		return nil
	}
}

// SetCI replaces the rules that give commits their CI with a JSON list. Every commit's CI starts again.
func (s *Server) SetCI(rules string) error {
	var parsed []*ciRule
	if err := decodeStrictly([]byte(rules), &parsed); err != nil {
		return fmt.Errorf("reading the CI rules: %w", err)
	}
	for n, rule := range parsed {
		if rule == nil || rule.Matches != nil && rule.File == "" {
			return fmt.Errorf("CI rule %d is null, or has Matches without a File", n+1)
		}
		for i := range rule.Checks {
			c := &rule.Checks[i]
			c.Kind, c.Conclusion = cmp.Or(c.Kind, actionsCheck), cmp.Or(c.Conclusion, success)
			if !slices.Contains(c.Kind.conclusions(), c.Conclusion) {
				return fmt.Errorf("check %q: no check of the kind %q ends in %q", c.Name, c.Kind, c.Conclusion)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = parsed
	return nil
}

// build is one rule's CI for one commit. Its id is that of its workflow run.
type build struct {
	id      int64
	sha     string
	rule    *ciRule
	checks  []check
	started string
	// polls counts the listings of the commit's workflow runs.
	polls int
}

func (s *Server) applies(rule *ciRule, sha string) bool {
	if rule.Branch != "" && !s.contains(upstream, "refs/heads/"+rule.Branch, sha) {
		return false
	}
	if rule.File == "" {
		return true
	}
	content, found := s.fileAt(sha, rule.File)
	return found && (rule.Matches == nil || rule.Matches.MatchString(content))
}

// buildOf returns an empty build for a commit that has no CI.
func (s *Server) buildOf(repo, sha string) *build {
	index := slices.IndexFunc(s.rules, func(rule *ciRule) bool { return repo == upstream && s.applies(rule, sha) })
	if index < 0 {
		return &build{sha: sha, rule: &ciRule{}}
	}
	rule := s.rules[index]
	for _, b := range s.builds {
		if b.sha == sha && b.rule == rule {
			return b
		}
	}
	b := &build{id: s.newID(), sha: sha, rule: rule, started: now()}
	for _, c := range rule.Checks {
		if !rule.AwaitingApproval || c.Kind != actionsCheck {
			c.id = s.newID()
			b.checks = append(b.checks, c)
		}
	}
	s.builds = append(s.builds, b)
	return b
}

// findCheck returns a nil build when no check has the id.
func (s *Server) findCheck(id int64) (*build, check) {
	for _, b := range s.builds {
		for _, c := range b.checks {
			if c.id == id {
				return b, c
			}
		}
	}
	return nil, check{}
}

func (b *build) checksOf(kinds ...checkKind) []check {
	return slices.DeleteFunc(slices.Clone(b.checks), func(c check) bool { return !slices.Contains(kinds, c.Kind) })
}

// soFar returns pending until the listing that follows the last pending one, so that one round of listings agrees.
func (b *build) soFar(conclusion string) string {
	if b.rule.PendingPolls > 0 && b.polls <= b.rule.PendingPolls {
		return pending
	}
	return conclusion
}

// anyShows reports whether a check of the kind now shows one of the conclusions.
func (b *build) anyShows(kind checkKind, conclusions ...string) bool {
	return slices.ContainsFunc(b.checksOf(kind), func(c check) bool { return slices.Contains(conclusions, b.soFar(c.Conclusion)) })
}

// progress holds what check runs, jobs and workflow runs have in common.
func (b *build) progress(id int64, name, conclusion, url string) fields {
	result := fields{"id": id, "name": name, "head_sha": b.sha, "html_url": url, "status": "in_progress", "conclusion": nil}
	if b.soFar(conclusion) != pending {
		result["status"], result["conclusion"] = "completed", conclusion
	}
	return result
}
