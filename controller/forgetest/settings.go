package forgetest

import (
	"fmt"
	"slices"
	"strings"
)

// settings are described in cmd/gh-factory/testdata/README.md.
type settings struct {
	ReadOnly, TokenCannotPush, ActionsToken, NoWorkflowScope, NoChecksAccess, Expired bool
	NoForks, NoPullRequests, NoDrafts, Archived, Private                              bool

	SignedCommits  signing
	RequiredChecks []string
	DispatchEndsIn string
	Scopes         string
	Rulesets       rulesets
}

// signing says which of GitHub's two mechanisms demands signed commits.
type signing string

const (
	byRuleset    signing = "ruleset"
	byProtection signing = "protection"
)

// Set merges a JSON object into the settings.
func (s *Server) Set(object string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	merged := s.settings
	merged.RequiredChecks = slices.Clone(merged.RequiredChecks)
	if err := decodeStrictly([]byte(object), &merged); err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	if !slices.Contains([]signing{"", byRuleset, byProtection}, merged.SignedCommits) {
		return fmt.Errorf("SignedCommits must be %q or %q", byRuleset, byProtection)
	}
	s.settings = merged
	return nil
}

const (
	developer  = "dev"
	maintainer = "maintainer"
	botSuffix  = "[bot]"
)

// viewer is the author of all that is written with the token.
func (s *Server) viewer() string {
	if s.settings.ActionsToken {
		return "github-actions" + botSuffix
	}
	return developer
}

func (s *Server) canWrite(login string) bool {
	return login == maintainer || login == developer && !s.settings.ReadOnly
}

func (s *Server) association(login string) string {
	if s.canWrite(login) {
		return "COLLABORATOR"
	}
	return "NONE"
}

func accountType(login string) string {
	switch {
	case strings.HasSuffix(login, botSuffix):
		return "Bot"
	case login == ownerOf(upstream):
		return "Organization"
	default:
		return "User"
	}
}
