package copilot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/process"
)

var (
	statusInText = lazy.Regexp(`(?i)(?:status|http)\W{1,3}([45]\d\d)\b`)
	signedOut    = lazy.Regexp(`(?i)not authenticated|authentication failed`)
	unknownModel = lazy.Regexp(`(?i)model.{0,80}(not (available|supported|found)|does not exist)|model_not_`)
	unreachable  = lazy.Regexp(`(?i)connect|dns|timed out|certificate|error sending request`)
	urlPassword  = lazy.Regexp(`://[^/\s]+@`)
)

// refusal is what the CLI says about a request that failed. Any part may be missing.
type refusal struct {
	kind   string
	status int
	text   string
}

// refusalFromText reads the error of a request to the CLI, which is a bare string.
func refusalFromText(text string) refusal {
	r := refusal{text: text}
	if _, reason, ok := strings.Cut(text, " failed with message: "); ok {
		r.text = reason
	}
	// A failed request to GitHub comes as JSON after a prefix.
	var reply struct{ Message, StatusText string }
	if start := strings.Index(r.text, "{"); start >= 0 && json.Unmarshal([]byte(r.text[start:]), &reply) == nil {
		r.text = cmp.Or(reply.Message, reply.StatusText, r.text)
	}
	if match := statusInText().FindStringSubmatch(text); match != nil {
		r.status, _ = strconv.Atoi(match[1])
	}
	return r
}

func (o Options) failure(r refusal, model string) *agent.Failure {
	server, modelFix, networkFix := "Copilot", "choose a model that your plan and your organization's policy include, for a new run", "check the network and HTTPS_PROXY"
	if o.Provider != nil {
		server, modelFix, networkFix = "the provider", "check provider.base_url, or correct the name under models for a new run", "check that it is running at provider.base_url"
	}
	detail := o.quote(r.text)
	if status := strconv.Itoa(r.status); r.status != 0 && !strings.Contains(detail, status) {
		detail = "HTTP " + status + ", " + detail
	}
	failure := func(kind agent.FailureKind, what, fix string) *agent.Failure {
		return &agent.Failure{Kind: kind, Cause: fmt.Sprintf("%s %s (%s)", server, what, detail), Fix: fix}
	}
	switch {
	case r.kind == "quota" || r.status == http.StatusPaymentRequired:
		return failure(agent.FailureRateLimit, "says that the quota is used up", "raise the account's budget, or wait until it renews")
	case r.kind == "rate_limit" || r.status == http.StatusTooManyRequests:
		return failure(agent.FailureRateLimit, "is at its rate limit", "wait, then try again")
	case r.kind == "policy":
		return failure(agent.FailureProvider, "refused the request by policy", "ask whoever sets the account's policies, or choose another model for a new run")
	case r.kind == "context_limit":
		return failure(agent.FailureProvider, "says that the conversation is too long for "+cmp.Or(model, "the model"), "for a new run, split the task, or set context: long_context or another model under models")
	case r.kind == "authentication" || r.kind == "authorization" || r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || signedOut().MatchString(r.text):
		return failure(agent.FailureAuth, "refused the credential", o.signInFix())
	case r.status >= http.StatusInternalServerError:
		return failure(agent.FailureProvider, "had a server error", "try again later")
	case model != "" && (r.status == http.StatusNotFound || unknownModel().MatchString(r.text)):
		return failure(agent.FailureProvider, "does not offer the model "+model, modelFix)
	case r.status == 0 && unreachable().MatchString(r.text):
		return failure(agent.FailureProvider, "cannot be reached", networkFix)
	default:
		return failure(agent.FailureProvider, "refused the request for "+cmp.Or(model, "its models"), "check the settings under models")
	}
}

func (o Options) signInFix() string {
	const personal = `a fine-grained token with the "Copilot Requests" permission`
	host, login := process.Getenv(o.Environ, hostVariable), "`copilot login`"
	if host != "" {
		login = "`copilot login --host https://" + strings.TrimPrefix(host, "https://") + "`"
	}
	var fix string
	switch onRunner := process.Getenv(o.Environ, "GITHUB_ACTIONS") == "true"; {
	case o.signIn() == byProvider:
		return "check the key in the variable that provider.api_key_env names"
	case onRunner && strings.HasPrefix(o.token(), "ghs_"):
		fix = `give the job the permission copilot-requests: write, and in an organization turn on the policy "Allow use of Copilot CLI billed to the organization"; ` +
			"or store " + personal + " as the secret " + tokenVariable
	case onRunner:
		fix = "store " + personal + " as the secret " + tokenVariable + ", or give Copilot the job's own token, with the permission copilot-requests: write"
	case o.signIn() == byToken:
		fix = "set " + tokenVariable + " to " + personal + ", or unset it and run " + login
	default:
		return "run " + login + ", or set " + tokenVariable
	}
	if host != "" {
		fix += ". The token has to be one of " + host + ", unless you set " + hostVariable + " to another host"
	}
	return fix
}

// quote makes a server's words fit in a message. Some servers echo the key that they refuse.
func (o Options) quote(text string) string {
	for _, secret := range []string{o.token(), value(o.Provider).APIKey} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return oneLine(urlPassword().ReplaceAllString(text, "://***@"))
}

func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}
