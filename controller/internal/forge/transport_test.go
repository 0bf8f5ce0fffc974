package forge

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gh-factory/runtime/redact"
)

func TestGraphQLSaysThatItIsLimitedInAnAnswerOf200(t *testing.T) {
	for answer, want := range map[string]bool{
		`{"errors": [{"type": "RATE_LIMITED"}]}`:                                 true,
		`{"errors": [{"message": "You have exceeded a secondary rate limit."}]}`: true,
		`{"errors": [{"type": "NOT_FOUND", "message": "Could not resolve"}]}`:    false,
		`{"data": {"body": "Add a rate limit"}}`:                                 false,
	} {
		if got := isLimited(&http.Response{StatusCode: http.StatusOK}, []byte(answer), true); got != want {
			t.Errorf("%s is a limit: %t", answer, got)
		}
	}
}

func TestOnlyAWaitThatGitHubDoesNotStateDoubles(t *testing.T) {
	for retryAfter, want := range map[string][]float64{"": {0, 1, 3, 7}, "180": {0, 3, 6, 9}} {
		synctest.Test(t, func(t *testing.T) {
			c := &Client{Patience: 10 * time.Minute, Waiting: func(string) {}, redactor: redact.New()}
			start := time.Now()
			var minutes []float64
			err := c.do(t.Context(), "ask", func() error {
				minutes = append(minutes, time.Since(start).Minutes())
				return limitOf(http.Header{"Retry-After": {retryAfter}})
			})
			if !IsOutage(err) || !slices.Equal(minutes, want) {
				t.Errorf("with Retry-After %q, it asked at the minutes %v: %v", retryAfter, minutes, err)
			}
		})
	}
}
