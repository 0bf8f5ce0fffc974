package forge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	userAgent          = "gh-factory"
	graphQLPlaceholder = "graphql.invalid"
	maxAnswerBytes     = 64 << 20
)

// transport gives the token to GitHub's API and to no other address, makes repeated
// requests conditional, and turns both kinds of rate limit into one error.
type transport struct {
	host   host
	token  string
	cached map[string]cachedResponse
}

type cachedResponse struct {
	header http.Header
	body   []byte
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Authorization")
	isGraphQL := request.URL.Host == graphQLPlaceholder
	if isGraphQL {
		request.URL, request.Host = t.host.graphQL, ""
	}
	if request.URL.Scheme != t.host.api.Scheme || request.URL.Host != t.host.api.Host {
		return http.DefaultTransport.RoundTrip(request)
	}
	request.Header.Set("Authorization", "Bearer "+t.token)
	key := request.Method + " " + request.URL.String()
	earlier, repeated := t.cached[key]
	if repeated {
		request.Header.Set("If-None-Match", earlier.header.Get("ETag"))
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	if isLimited(response, content, isGraphQL) {
		return nil, limitOf(response.Header)
	}
	// With this header, go-github would refuse later calls by itself.
	response.Header.Del("X-RateLimit-Reset")
	switch {
	case repeated && response.StatusCode == http.StatusNotModified:
		response.StatusCode, response.Header, content = http.StatusOK, earlier.header.Clone(), earlier.body
	// A bare list has no count, so a full page keeps its ETag when a next one appears.
	case request.Method == http.MethodGet && response.StatusCode == http.StatusOK && response.Header.Get("ETag") != "" && bytes.HasPrefix(content, []byte("{")):
		t.cached[key] = cachedResponse{response.Header.Clone(), content}
	}
	response.Body = io.NopCloser(bytes.NewReader(content))
	return response, nil
}

// rateLimit is GitHub's request to come back later.
type rateLimit struct {
	// stated is 0 when GitHub does not say for how long.
	stated time.Duration
}

// wait is the stated time. Without one GitHub asks for a minute, and for twice as long after each earlier refusal.
func (r *rateLimit) wait(earlier int) time.Duration {
	return cmp.Or(r.stated, time.Minute<<min(earlier, 6))
}

func (r *rateLimit) Error() string { return "GitHub's rate limit is reached" }

func isLimited(response *http.Response, content []byte, isGraphQL bool) bool {
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return response.Header.Get("Retry-After") != "" || response.Header.Get("X-RateLimit-Remaining") == "0" ||
			bytes.Contains(bytes.ToLower(content), []byte("rate limit"))
	}
	// GraphQL refuses with 200, and promises only a message for a secondary limit.
	type problem struct{ Type, Message string }
	var answer struct{ Errors []problem }
	return isGraphQL && json.Unmarshal(content, &answer) == nil && slices.ContainsFunc(answer.Errors, func(p problem) bool {
		return strings.HasPrefix(p.Type, "RATE_LIMIT") || strings.Contains(strings.ToLower(p.Message), "rate limit")
	})
}

// limitOf follows GitHub's order: retry-after, then the reset of a spent limit.
func limitOf(header http.Header) *rateLimit {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return &rateLimit{max(time.Duration(seconds), 1) * time.Second}
	}
	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || header.Get("X-RateLimit-Remaining") != "0" {
		return &rateLimit{}
	}
	// The reset is by GitHub's clock.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return &rateLimit{max(time.Unix(reset, 0).Sub(now), time.Second)}
}
