// Package ruleset foretells what a repository's rulesets will say to a push.
package ruleset

import (
	"fmt"
	"regexp"
	"strings"
)

// Rule is as GitHub's "get rules for a branch" lists it.
type Rule struct {
	Type       string
	RulesetID  int64 `json:"ruleset_id"`
	Parameters Parameters
}

// Parameters are those of a pattern, or of required checks.
type Parameters struct {
	// Name is the owner's own description of the pattern.
	Name, Operator, Pattern string
	Negate                  bool
	Checks                  []struct{ Context string } `json:"required_status_checks"`
}

// Push is one commit on its way to a branch.
type Push struct {
	Branch string
	// Creates is false for a branch that exists.
	Creates, Signed bool
	// Author and Committer are e-mail addresses.
	Author, Committer, Message string
}

// Breach is a rule that stands in a push's way.
type Breach struct {
	RulesetID int64
	// Text gives the cause and the fix.
	Text string
	// Refuses is false where this push may well pass: the rule is about later ones, or cannot be read.
	Refuses bool
}

// Judge passes over the rules that are about merging, and those that it does not know.
func Judge(rules []Rule, push Push) []Breach {
	breaches := JudgeCommit(rules, push)
	for _, rule := range rules {
		add := func(refuses bool, text string) { breaches = append(breaches, Breach{rule.RulesetID, text, refuses}) }
		const elsewhere = "set pull_request.branch to a name that the ruleset leaves alone, or have the token's owner added to its bypass list"
		switch {
		case rule.Type == "creation" && push.Creates:
			add(true, "the branch may not be created: "+elsewhere)
		case rule.Type == "update" || rule.Type == "pull_request":
			add(!push.Creates, "once the branch exists, no repair or revision may be pushed to it: "+elsewhere)
		case rule.Type == "required_signatures" && !push.Signed:
			add(true, "commits must be signed: set pull_request.sign_commits, and give git a signing key")
		case rule.Type == "branch_name_pattern" && push.Creates:
			breaches = append(breaches, rule.judge("the branch's name", push.Branch, `set pull_request.branch, as in "feature/{task}"`)...)
		}
	}
	return breaches
}

// JudgeCommit has only the rules on a commit's metadata, which a base branch applies when it is merged into.
func JudgeCommit(rules []Rule, push Push) (breaches []Breach) {
	for _, rule := range rules {
		switch rule.Type {
		case "commit_author_email_pattern":
			breaches = append(breaches, rule.judge("the author's address", push.Author, "set git's user.email, or GIT_AUTHOR_NAME and GIT_AUTHOR_EMAIL")...)
		case "committer_email_pattern":
			breaches = append(breaches, rule.judge("the committer's address", push.Committer, "set git's user.email, or GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL")...)
		case "commit_message_pattern":
			breaches = append(breaches, rule.judge("a commit's message", push.Message, `set pull_request.commit_message, as in "{type}: {title}\n\n{body}"`)...)
		}
	}
	return breaches
}

func (r Rule) judge(what, text, fix string) []Breach {
	p := r.Parameters
	verb, matches, err := p.matcher()
	if err != nil {
		return []Breach{{r.RulesetID, fmt.Sprintf("the rule for %s was not checked: %s", what, err), false}}
	}
	// GitHub's docs say only that a message's last line break may be there, so either reading passes.
	if matches(text) != p.Negate || matches(strings.TrimSuffix(text, "\n")) != p.Negate {
		return nil
	}
	if p.Negate {
		verb = "not " + verb
	}
	demand := fmt.Sprintf("%s must %s %#q", what, verb, p.Pattern)
	if p.Name != "" {
		demand += fmt.Sprintf(" (%q)", p.Name)
	}
	return []Breach{{r.RulesetID, fmt.Sprintf("%s, and would be %q: %s", demand, text, fix), true}}
}

// matcher follows GitHub's docs: a regex is RE2's, and any other pattern is literal.
func (p Parameters) matcher() (verb string, matches func(string) bool, err error) {
	switch p.Operator {
	case "starts_with":
		return "start with", func(text string) bool { return strings.HasPrefix(text, p.Pattern) }, nil
	case "ends_with":
		return "end with", func(text string) bool { return strings.HasSuffix(text, p.Pattern) }, nil
	case "contains":
		return "contain", func(text string) bool { return strings.Contains(text, p.Pattern) }, nil
	case "regex":
		expression, err := regexp.Compile(p.Pattern)
		return "match", expression.MatchString, err
	}
	return "", nil, fmt.Errorf("its operator, %q, is unknown", p.Operator)
}
