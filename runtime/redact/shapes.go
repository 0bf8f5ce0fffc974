package redact

import (
	"regexp"
	"strings"

	"gh-factory/runtime/lazy"
)

// maxShapeBytes bounds how far a shape reaches past its anchor, which keeps a scan linear.
const maxShapeBytes = 16 << 10

// shape is a kind of secret that can be told by its looks. Searching for a
// literal anchor first is many times faster than running a pattern over a log.
type shape struct {
	kind    string
	anchors []string
	// pattern matches from the anchor. Its group "secret" is what to hide, else all of it.
	pattern func() *regexp.Regexp
	// startsWord is set when the anchor alone also occurs inside ordinary words and base64.
	startsWord bool
	// judge weighs the pattern's groups. Without it, a match is certain.
	judge func(groups []string) verdict
}

type verdict int

const (
	harmless verdict = iota
	doubtful
	certain
)

var shapes = []shape{
	{kind: "GitHub token", anchors: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, pattern: lazy.Regexp(`^gh._[A-Za-z0-9]{36,}`)},
	{kind: "GitHub token", anchors: []string{"ghs_"}, pattern: lazy.Regexp(`^ghs_\d+_eyJ[\w.-]{30,}[\w-]`)},
	{kind: "GitHub token", anchors: []string{"github_pat_"}, pattern: lazy.Regexp(`^github_pat_[A-Za-z0-9]{22}\w{30,}`)},
	{kind: "AWS access key", anchors: []string{"AKIA", "ASIA"}, startsWord: true, pattern: lazy.Regexp(`^A.IA[A-Z0-9]{16}\b`)},
	{
		kind: "AWS secret key", anchors: []string{"_access_key", "_ACCESS_KEY", "SecretAccessKey", "secretAccessKey"},
		pattern: lazy.Regexp(`^[A-Za-z_]{11,15}["']? *[:=] *["']?(?P<secret>[A-Za-z0-9/+]{40})(?:[^\w/+]|$)`),
		judge:   func(groups []string) verdict { return verdictIf(looksRandom(groups[1]), certain) },
	},
	{kind: "npm token", anchors: []string{"npm_"}, pattern: lazy.Regexp(`^npm_[A-Za-z0-9]{36,}`)},
	{kind: "PyPI token", anchors: []string{"pypi-AgE"}, pattern: lazy.Regexp(`^pypi-AgE[\w-]{50,}`)},
	{kind: "Slack token", anchors: []string{"xox", "xapp-"}, pattern: lazy.Regexp(`^(?:xox[abeprs]|xapp)-\d+-[A-Za-z0-9-]{20,}`)},
	{kind: "Slack webhook", anchors: []string{"hooks.slack.com/"}, pattern: lazy.Regexp(`^hooks\.slack\.com/services/T\w+/B\w+/(?P<secret>[A-Za-z0-9]{20,})`)},
	{kind: "Anthropic key", anchors: []string{"sk-ant-"}, pattern: lazy.Regexp(`^sk-ant-[a-z]+\d\d-[\w-]{32,}`)},
	{kind: "OpenAI key", anchors: []string{"sk-"}, startsWord: true, pattern: lazy.Regexp(`^sk-(?:(?:proj|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{32,})`)},
	{kind: "Google API key", anchors: []string{"AIza"}, startsWord: true, pattern: lazy.Regexp(`^(?P<secret>AIza[\w-]{35})(?:[^\w/+-]|$)`)},
	{kind: "Google OAuth secret", anchors: []string{"GOCSPX-", "ya29."}, pattern: lazy.Regexp(`^(?:GOCSPX-[\w-]{28,}|ya29\.[\w.-]{50,})`)},
	{kind: "Stripe key", anchors: []string{"sk_live_", "rk_live_"}, startsWord: true, pattern: lazy.Regexp(`^.k_live_[A-Za-z0-9]{24,}`)},
	{
		// The usual formats give a key away by its first line, also when that is read without the header.
		kind: "private key", anchors: []string{"MI", "MHcCAQEE", "MC4CAQAw", "b3BlbnNzaC1r"}, startsWord: true,
		pattern: lazy.Regexp(`^(?:MII\S{3}IBA(?:DAN|AK)|MI[GH]\SAgEAMB|MHcCAQEE|MC4CAQAw|b3BlbnNzaC1r)[A-Za-z0-9+/]{48,}=*`),
	},
	{kind: "password in a URL", anchors: []string{"://"}, pattern: lazy.Regexp(`^` + urlCredentials), judge: judgeURL},
	{
		kind: "Authorization header", anchors: []string{"Authorization", "authorization", "AUTHORIZATION"},
		pattern: lazy.Regexp(`^(?i:authorization[\\"'\]]* *[:=,][ \[\\"']*(?:bearer|basic|token) +)(?P<secret>[\w.~+/=-]{12,})`),
		judge: func(groups []string) verdict {
			value := groups[1]
			return verdictIf(looksRandom(value) || len(value) >= 20 && strings.ContainsAny(value, digits), doubtful)
		},
	},
}

func (s shape) find(text string) []span {
	var spans []span
	for _, anchor := range s.anchors {
		next := 0
		for at := range occurrences(text, anchor) {
			if at < next || s.startsWord && !startsWord(text, at) {
				continue
			}
			window, _, _ := strings.Cut(text[at:min(at+maxShapeBytes, len(text))], "\n")
			match := s.pattern().FindStringSubmatchIndex(window)
			if match == nil {
				continue
			}
			group := max(s.pattern().SubexpIndex("secret"), 0)
			start, end := at+match[2*group], at+match[2*group+1]
			next = end
			if isPlaceholder(text[start:end]) {
				continue
			}
			weight := certain
			if s.judge != nil {
				weight = s.judge(s.pattern().FindStringSubmatch(window))
			}
			if weight != harmless {
				spans = append(spans, span{start, end, s.kind, weight == certain})
			}
		}
	}
	return spans
}

func verdictIf(condition bool, then verdict) verdict {
	if condition {
		return then
	}
	return harmless
}

// escapeBefore matches the escapes that end in a letter or digit: \n, %3D and a terminal colour.
var escapeBefore = lazy.Regexp(`(?:\\[nrt]|%[0-9A-F]{2}|\[[\d;]*m)$`)

func startsWord(text string, at int) bool {
	if at == 0 || classOf(text[at-1]) == other {
		return true
	}
	before := text[max(at-16, 0):at]
	return strings.ContainsAny(before, `\%[`) && escapeBefore().MatchString(before)
}

// urlCredentials captures a URL's user, password and host.
const urlCredentials = "://([^\\s/:\"'`]*):(?P<secret>[^\\s/\"'`]+)@([\\w.-]+|\\[[0-9a-fA-F:]+\\])"

// testHost matches hosts that the internet cannot reach: a container's name, loopback, and reserved domains.
var testHost = lazy.Regexp(`(?i)^(?:[^.]*|127\..*|0\.0\.0\.0|(?:.*\.)?(?:example\.(?:com|org|net)|example|test|invalid|local|localhost|docker\.internal))$`)

func judgeURL(groups []string) verdict {
	user, password, host := groups[1], groups[2], groups[3]
	switch {
	case password == user || len(password) < minSecretBytes || template().MatchString(password) || stockPassword().MatchString(password):
		return harmless
	case testHost().MatchString(host):
		return verdictIf(!plainWord().MatchString(password), doubtful)
	case len(password) >= 12 && looksRandom(password):
		return certain
	default:
		return doubtful
	}
}
