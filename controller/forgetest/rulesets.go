package forgetest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ruleset is described in cmd/gh-factory/testdata/README.md. Its rules are as in GitHub's API.
type ruleset struct {
	Branches string
	Bypass   string
	Rules    []struct {
		Type       string
		Parameters *metadataPattern
	}
}

type metadataPattern struct {
	Name     string `json:"name,omitempty"`
	Operator string `json:"operator"`
	Pattern  string `json:"pattern"`
	Negate   bool   `json:"negate"`
}

// rulesets are replaced whole, where JSON's decoder would merge each with the one in its place.
type rulesets []ruleset

func (all *rulesets) UnmarshalJSON(data []byte) error {
	var fresh []ruleset
	err := decodeStrictly(data, &fresh)
	*all = fresh
	return err
}

// firstRulesetID follows that of the rules that other settings make.
const firstRulesetID = 2

// targets is false in the fork, which inherits no branch rulesets.
func (set ruleset) targets(repo, branch string) bool {
	return repo == upstream && (set.Branches == "" || doublestar.MatchUnvalidated(set.Branches, branch))
}

func (s *Server) listedRules(repo, branch string) (listed []fields) {
	for i, set := range s.settings.Rulesets {
		if !set.targets(repo, branch) {
			continue
		}
		for _, rule := range set.Rules {
			entry := fields{"type": rule.Type, "ruleset_id": firstRulesetID + i, "ruleset_source_type": "Repository", "ruleset_source": repo}
			if rule.Parameters != nil {
				entry["parameters"] = rule.Parameters
			}
			listed = append(listed, entry)
		}
	}
	return listed
}

func (s *Server) getRuleset(r *request) answer {
	id := r.integer("ruleset_id")
	i := int(id) - firstRulesetID
	if r.repo != upstream || i < 0 || i >= len(s.settings.Rulesets) {
		return notFound()
	}
	found := fields{"id": id, "name": fmt.Sprint("Ruleset ", id), "source": r.repo, "enforcement": "active"}
	if bypass := s.settings.Rulesets[i].Bypass; bypass != "" {
		found["current_user_can_bypass"] = bypass
	}
	return encode(http.StatusOK, found)
}

// refUpdate is one command of a push.
type refUpdate struct{ from, to, ref string }

func (u refUpdate) creates() bool { return strings.Trim(u.from, "0") == "" }

// enforceRulesets takes back each branch update that breaks a rule. A hook could not judge it, as the patterns are RE2's.
func (s *Server) enforceRulesets(r *request, reply answer) (answer, error) {
	for _, command := range packets(string(r.body)) {
		command, _, _ = strings.Cut(command, "\x00")
		words := strings.Fields(command)
		if len(s.settings.Rulesets) == 0 || len(words) != 3 || s.resolve(r.repo, words[2]) != words[1] {
			continue
		}
		update := refUpdate{words[0], words[1], words[2]}
		broken, err := s.brokenRules(r.repo, update)
		if err != nil {
			return reply, err
		} else if len(broken) == 0 {
			continue
		}
		if _, err := s.git(r.repo, "update-ref", update.ref, update.from); err != nil {
			return reply, err
		}
		said := fmt.Sprintf("\x02error: GH013: Repository rule violations found for %s.\n\n- %s\n\n", update.ref, strings.Join(broken, "\n\n- "))
		declined := strings.NewReplacer("ok "+update.ref+"\n", "ng "+update.ref+" push declined due to repository rule violations\n")
		reply.body = []byte(packet(said) + rewordReport(string(reply.body), declined))
	}
	return reply, nil
}

func (s *Server) brokenRules(repo string, update refUpdate) (broken []string, _ error) {
	branch, isBranch := strings.CutPrefix(update.ref, "refs/heads/")
	args := []string{"rev-list", update.to, "--not", "--exclude=" + update.ref, "--all"}
	if !update.creates() {
		args = append(args, update.from)
	}
	listed, err := s.git(repo, args...)
	if err != nil || !isBranch {
		return nil, err
	}
	var commits []string
	for sha := range strings.FieldsSeq(listed) {
		raw, err := s.git(repo, "cat-file", "commit", sha)
		if err != nil {
			return nil, err
		}
		commits = append(commits, raw)
	}
	for _, set := range s.settings.Rulesets {
		if !set.targets(repo, branch) || set.Bypass == "always" || set.Bypass == "exempt" {
			continue
		}
		for _, rule := range set.Rules {
			if complaint := complaintOf(rule.Type, rule.Parameters, update, commits); complaint != "" {
				broken = append(broken, complaint)
			}
		}
	}
	return broken, nil
}

// complaintOf is empty for a rule that the update keeps. commits are the raw objects that it brings.
func complaintOf(rule string, pattern *metadataPattern, update refUpdate, commits []string) string {
	some := func(part string, wrong func(string) bool) bool {
		return slices.ContainsFunc(commits, func(commit string) bool { return wrong(regexp.MustCompile(part).FindStringSubmatch(commit)[1]) })
	}
	switch {
	case rule == "creation" && update.creates():
		return "Cannot create ref due to creations being restricted."
	case rule == "update" && !update.creates():
		return "Cannot update this protected ref."
	case rule == "pull_request" && !update.creates():
		return "Changes must be made through a pull request."
	case rule == "required_signatures" && some(`(?s)\A(.*?)\n\n`, func(header string) bool { return !strings.Contains(header, "\ngpgsig ") }):
		return "Commits must have verified signatures."
	case rule == "branch_name_pattern" && update.creates() && pattern.refuses(strings.TrimPrefix(update.ref, "refs/heads/")):
		return "Branch name must meet the pattern: " + pattern.Pattern
	case rule == "commit_author_email_pattern" && some(`\nauthor .*<(.*)>`, pattern.refuses):
		return "Commit author email must meet the pattern: " + pattern.Pattern
	case rule == "committer_email_pattern" && some(`\ncommitter .*<(.*)>`, pattern.refuses):
		return "Committer email must meet the pattern: " + pattern.Pattern
	case rule == "commit_message_pattern" && some(`(?s)\n\n(.*)`, pattern.refuses):
		return "Commit message must meet the pattern: " + pattern.Pattern
	}
	return ""
}

// refuses reads every pattern literally but a regex, and passes an operator that GitHub has yet to invent.
func (p *metadataPattern) refuses(text string) bool {
	literal := regexp.QuoteMeta(p.Pattern)
	expression, known := map[string]string{"starts_with": `\A` + literal, "ends_with": literal + `\z`, "contains": literal, "regex": p.Pattern}[p.Operator]
	return known && regexp.MustCompile(expression).MatchString(text) == p.Negate
}
