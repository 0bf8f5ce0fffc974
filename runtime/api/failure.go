package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
)

const (
	maxTries = 7
	// A server that is not there, or that sends what cannot be read, seldom mends in a minute.
	maxTriesUnanswered = 3
	longestPause       = 5 * time.Minute
)

var (
	errBrokeOff = errors.New("the reply ended before it was complete")
	// These two can be mended within the conversation.
	errTooLong   = errors.New("the conversation is too long")
	errReasoning = errors.New("a setting for reasoning was refused")
)

// Statuses do not tell these apart, and no two vendors share a code. Each is matched against the whole body.
var (
	outOfCredit    = lazy.Regexp(`(?i)insufficient_quota|credit balance|billing_error|insufficient (credits|balance)|spend.limit|usage limits|credits are depleted|PerDay`)
	tooLong        = lazy.Regexp(`(?i)context[ _](length|window|size|limit)|prompt is too long|request_too_large|exceeds the maximum number of tokens`)
	badKey         = lazy.Regexp(`(?i)API_KEY_INVALID|API key not valid`)
	filtered       = lazy.Regexp(`(?i)content_filter|content_policy|invalid_prompt|flagged`)
	unknownModel   = lazy.Regexp(`(?i)model_not_found|not a valid model|DeploymentNotFound`)
	aboutReasoning = lazy.Regexp(`(?i)reasoning|thinking|effort|encrypted`)
	withoutImages  = lazy.Regexp(`(?i)image input is not supported`) // llama.cpp says so with status 500.
	withoutTools   = lazy.Regexp(`(?i)not support tools|support tool use|tools param requires|tool choice requires`)
	invalidRequest = lazy.Regexp(`(?i)invalid_request|INVALID_ARGUMENT`)
	rateLimited    = lazy.Regexp(`(?i)rate.limit|RESOURCE_EXHAUSTED`)
)

// trouble is a failure, and how many tries it is worth in all.
type trouble struct {
	*agent.Failure
	tries int
	// mend is errTooLong, errReasoning or nil.
	mend error
}

func (t trouble) Unwrap() []error { return []error{t.Failure, cmp.Or(t.mend, error(t.Failure))} }

func (p *provider) title() string {
	if p.Default {
		return "the provider"
	}
	return "the provider " + p.Name
}

// quote makes a server's words fit in a message. Some servers echo the key that they refuse.
func (p *provider) quote(text string) string {
	if p.APIKey != "" {
		text = strings.ReplaceAll(text, p.APIKey, "***")
	}
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}

const refusalFix = "reword the task, or choose another model for a new run"

// diagnose names the cause and the fix. The model is empty when the list was asked for.
func (p *provider) diagnose(err error, model string) trouble {
	refused, answered := errors.AsType[*serverError](err)
	unsent, unreachable := errors.AsType[*url.Error](err)
	if answered {
		err = refused
	} else if unreachable {
		err = unsent.Err
	}
	is := func(kind agent.FailureKind, tries int, what, fix string) trouble {
		return trouble{Failure: &agent.Failure{Kind: kind, Cause: fmt.Sprintf("%s %s (%s)", p.title(), what, p.quote(err.Error())), Fix: fix}, tries: tries}
	}
	if !answered && unreachable {
		return is(agent.FailureProvider, maxTriesUnanswered, "cannot be reached", "check the network, HTTPS_PROXY and "+p.Setting)
	} else if !answered {
		return is(agent.FailureProvider, maxTriesUnanswered, "sent no whole reply", "try again, and if that lasts, check that "+p.Setting+" is a server of the type "+p.Type)
	}
	switch status, body := refused.status, refused.body; {
	case status == http.StatusPaymentRequired || outOfCredit().MatchString(body):
		return is(agent.FailureRateLimit, 1, "says that the quota is used up", "add credit or raise the account's limit, or wait until it renews")
	case status == http.StatusTooManyRequests || status == 0 && rateLimited().MatchString(body):
		return is(agent.FailureRateLimit, maxTries, "is at its rate limit", "wait, then try again")
	case status == http.StatusRequestEntityTooLarge || tooLong().MatchString(body):
		t := is(agent.FailureProvider, 1, "says that the conversation is too long for "+model, "for a new run, split the task, or give the role a model or a server with a larger context")
		t.mend = errTooLong
		return t
	case filtered().MatchString(body):
		return is(agent.FailureProvider, 1, "refused the request by its content policy", refusalFix)
	case status == http.StatusUnauthorized || status == http.StatusForbidden && !unknownModel().MatchString(body) || badKey().MatchString(body):
		if p.KeyVariable == "" {
			return is(agent.FailureAuth, 1, "wants a key", "export one, and name its variable in the provider's api_key_env")
		}
		return is(agent.FailureAuth, 1, "refused the credential", "check the key in "+p.KeyVariable)
	case model == "" && slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, status):
		return is(agent.FailureSetup, 1, "has no list of models", "check "+p.Setting+", or name a role's model and provider under models")
	case withoutImages().MatchString(body):
		return is(agent.FailureProvider, 1, "cannot show images to "+model, "choose another model for a new run")
	case withoutTools().MatchString(body):
		return is(agent.FailureProvider, 1, "cannot give tools to "+model, "turn on the server's tool calling, or choose a model that has it for a new run")
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError || status == 0 && !invalidRequest().MatchString(body):
		return is(agent.FailureProvider, maxTries, "had a server error", "try again later")
	case status != 0 && status < http.StatusBadRequest:
		return is(agent.FailureProvider, 1, "redirects, and a key is not sent on", "if you trust that address, put it in "+p.Setting)
	case status == http.StatusNotFound || unknownModel().MatchString(body):
		return is(agent.FailureProvider, 1, "does not offer the model "+model, "check "+p.Setting+", or correct the name under models for a new run")
	}
	t := is(agent.FailureProvider, 1, "refused the request for "+cmp.Or(model, "its models"), "check the settings under models, and the provider's type and api")
	if aboutReasoning().MatchString(refused.body) {
		t.mend = errReasoning
	}
	return t
}

// retry repeats try while its trouble may pass. It is the only one that does: the SDKs would wait in silence, and not after a broken stream.
func (p *provider) retry(ctx context.Context, wait func(why *agent.Failure, pause time.Duration), model string, try func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Second / 2, RandomizationFactor: 0.25, Multiplier: 2.5, MaxInterval: time.Minute}
	for tries := 1; ctx.Err() == nil; tries++ {
		err := try()
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			break
		}
		t, pause := p.diagnose(err, model), pauses.NextBackOff()
		if refused, ok := errors.AsType[*serverError](err); ok && refused.retryAfter != nil {
			pause = *refused.retryAfter
		}
		if tries < t.tries && pause > longestPause {
			t.Fix = "it asks for a wait of " + pause.Round(time.Second).String() + ", so try again after that"
		}
		if tries >= t.tries || pause > longestPause {
			return t
		}
		wait(t.Failure, pause)
	}
	return context.Cause(ctx)
}
