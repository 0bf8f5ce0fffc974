package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/cli/go-gh/v2/pkg/api"
	"github.com/google/go-github/v66/github"

	"gh-factory/runtime/lazy"
	"gh-factory/runtime/redact"
)

// maxUnreachable is low, as a wrong address or a missing network does not pass by waiting.
const maxUnreachable = 4

// notYet marks a refusal that passes by waiting, as when GitHub has yet to catch up with an earlier write.
type notYet struct{ error }

func (n notYet) Unwrap() error { return n.error }

// notYetIf marks a refusal in these words.
func notYetIf(err error, words string) error {
	if says(err, words) {
		return notYet{err}
	}
	return err
}

// Failure is a call that GitHub refused, or did not answer in time.
type Failure struct {
	doing string
	cause error
	hint  string
	// redactor keeps the token out of the message, whatever the server echoes.
	redactor *redact.Redactor
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("cannot %s: %s", f.doing, describe(f.cause))
	if f.hint != "" {
		text += "\n" + f.hint
	}
	return f.redactor.String(text)
}

func (f *Failure) Unwrap() error { return f.cause }

// IsRefusal tells a request that GitHub understood and will not grant from one that may yet succeed.
func IsRefusal(err error) bool {
	_, early := errors.AsType[notYet](err)
	return !early && (isHidden(err) || statusOf(err) == http.StatusUnprocessableEntity)
}

// IsOutage tells a failure that passes by waiting: no network, a fault of GitHub's, or a rate limit.
func IsOutage(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	status := statusOf(err)
	return ok && (errors.As(err, new(*rateLimit)) || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || isUnreachable(failure.cause))
}

// IsExpired tells a token that GitHub does not take.
func IsExpired(err error) bool { return statusOf(err) == http.StatusUnauthorized }

func isHidden(err error) bool {
	return statusOf(err) == http.StatusForbidden || statusOf(err) == http.StatusNotFound
}

// call repeats a whole operation, not a request, so that one which looks
// before it writes finds the write whose answer was lost.
func call[T any](ctx context.Context, c *Client, doing string, operation func() (T, error)) (T, error) {
	failure := &Failure{doing: doing, redactor: c.redactor}
	unreachable, limits := 0, 0
	value, err := backoff.Retry(ctx, func() (T, error) {
		value, err := operation()
		failure.cause, failure.hint = err, ""
		limit, limited := errors.AsType[*rateLimit](err)
		_, early := errors.AsType[notYet](err)
		switch status := statusOf(err); {
		case err == nil:
			return value, nil
		case limited:
			wait := limit.wait(limits)
			limits++
			failure.hint = fmt.Sprintf("It lifts in %s, which is past timeouts.github.", wait.Round(time.Second))
			return value, &backoff.RetryAfterError{Duration: wait}
		case early || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
			failure.hint = "It did not pass within timeouts.github: try again later."
			return value, err
		case status == http.StatusUnauthorized:
			failure.hint = "The token is wrong or has expired: " + fixFor(c.environ, "run gh auth login, or supply a new one.",
				"replace the secret that gives it to this step. An app's token lasts an hour, and the next workflow run makes a new one.")
		case says(err, "Resource not accessible by integration"):
			failure.hint = fixFor(c.environ, "Give the app that permission.", "Give the job, or the app whose token it uses, the permissions that gh factory init writes for it.")
		case isUnreachable(err):
			failure.hint = "Check your network and proxy."
			if unreachable++; unreachable < maxUnreachable {
				return value, err
			}
		}
		return value, backoff.Permanent(err)
	}, backoff.WithMaxElapsedTime(c.Patience), backoff.WithNotify(func(_ error, wait time.Duration) {
		c.Waiting(fmt.Sprintf("%s; trying again in %s", c.redactor.String(describe(failure.cause)), max(wait.Round(time.Second), time.Second)))
	}))
	switch {
	case err == nil:
		return value, nil
	case ctx.Err() != nil:
		return value, context.Cause(ctx)
	}
	return value, failure
}

func (c *Client) do(ctx context.Context, doing string, operation func() error) error {
	_, err := call(ctx, c, doing, func() (struct{}, error) { return struct{}{}, operation() })
	return err
}

// advise adds the fix to a failure with one of the statuses.
func advise(err error, hint string, statuses ...int) error {
	if failure, ok := errors.AsType[*Failure](err); ok && slices.Contains(statuses, statusOf(err)) {
		failure.hint = hint
	}
	return err
}

// statusOf is 0 for an error that is no answer from GitHub.
func statusOf(err error) int {
	if rest, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return rest.Response.StatusCode
	}
	if graphQL, ok := errors.AsType[*api.HTTPError](err); ok {
		return graphQL.StatusCode
	}
	if plain, ok := errors.AsType[*statusError](err); ok {
		return plain.status
	}
	return 0
}

// statusError is a refusal that came by way of git, or of a plain request.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

var gitUnreachable = lazy.Regexp(`Could not resolve (host|proxy)|Failed to connect|Connection (reset|timed out)|Empty reply|RPC failed|early EOF|hung up unexpectedly|too slow`)

func isUnreachable(err error) bool {
	_, failed := errors.AsType[*url.Error](err)
	return failed || errors.Is(err, io.ErrUnexpectedEOF) || statusOf(err) == 0 && gitUnreachable().MatchString(err.Error())
}

// describe leaves out addresses, whose query may be a signed one.
func describe(err error) string {
	if rest, ok := errors.AsType[*github.ErrorResponse](err); ok {
		words := []string{fmt.Sprintf("GitHub answered %d", rest.Response.StatusCode), rest.Message}
		for _, detail := range rest.Errors {
			words = append(words, strings.TrimSpace(detail.Message+" "+detail.Field+" "+detail.Code))
		}
		return strings.TrimSuffix(strings.Join(words, ": "), ": ")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}

// says reports whether GitHub refused in these words.
func says(err error, words string) bool {
	return err != nil && strings.Contains(strings.ToLower(err.Error()), strings.ToLower(words))
}
