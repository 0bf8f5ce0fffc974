package forgetest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// fault is described in cmd/gh-factory/testdata/README.md.
type fault struct {
	Method      string
	Path, Body  *regexp.Regexp
	Skip, Times int

	Kind    faultKind
	Status  int
	Message string
	Headers map[string]string
	Seconds int
	After   bool
}

type faultKind string

const (
	primaryLimit   faultKind = "primary"
	secondaryLimit faultKind = "secondary"
	redirect       faultKind = "redirect"
	hang           faultKind = "hang"
	drop           faultKind = "drop"
	// workflowTimeout refuses a push's refs, in the words that users report.
	workflowTimeout faultKind = "workflow-timeout"
)

const workflowTimeoutReason = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required."

// AddFault takes a JSON object that says which requests fail, and how.
func (s *Server) AddFault(object string) error {
	f := &fault{Times: 1, Seconds: 1}
	if err := decodeStrictly([]byte(object), f); err != nil {
		return fmt.Errorf("reading the fault: %w", err)
	}
	if !slices.Contains([]faultKind{"", primaryLimit, secondaryLimit, redirect, hang, drop, workflowTimeout}, f.Kind) {
		return fmt.Errorf("no fault is of the kind %q", f.Kind)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, f)
	return nil
}

// ClearFaults removes every fault. Requests that already hang go on hanging.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// WaitForHang returns once for each request that meets a hang fault.
func (s *Server) WaitForHang(ctx context.Context) error {
	select {
	case <-s.hangs:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for a request to hang: %w", ctx.Err())
	}
}

func (s *Server) hang(ctx context.Context) {
	select {
	case s.hangs <- struct{}{}:
	default:
	}
	select {
	case <-ctx.Done():
	case <-s.closing:
	}
}

func (f *fault) matches(r *request) bool {
	return (f.Method == "" || f.Method == r.Method) &&
		(f.Path == nil || f.Path.MatchString(r.target())) &&
		(f.Body == nil || f.Body.Match(r.body))
}

// faultFor spends the first fault that is due, and returns nil if none is.
func (s *Server) faultFor(r *request) *fault {
	for _, f := range s.faults {
		switch {
		case f.Times == 0 || !f.matches(r):
		case f.Skip > 0:
			f.Skip--
		default:
			f.Times--
			return f
		}
	}
	return nil
}

func (f *fault) answer(r *request, elsewhere string) answer {
	var a answer
	switch f.Kind {
	case hang, drop:
		return answer{lost: f.Kind}
	case redirect:
		a = text(cmp.Or(f.Status, http.StatusTemporaryRedirect), "").with("Location", elsewhere+r.URL.RequestURI())
	case primaryLimit:
		const message = "API rate limit exceeded for user ID 1."
		a = f.failure(r, http.StatusForbidden, message, restDocs+"/overview/rate-limits-for-the-rest-api")
		resource := "core"
		if r.URL.Path == graphQLPath {
			a, resource = encode(http.StatusOK, fields{"errors": []graphError{{Type: "RATE_LIMITED", Message: cmp.Or(f.Message, message)}}}), "graphql"
		}
		a.with("X-RateLimit-Limit", "5000").with("X-RateLimit-Used", "5000").with("X-RateLimit-Remaining", "0").
			with("X-RateLimit-Resource", resource).with("X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix()+int64(f.Seconds), 10))
	case secondaryLimit:
		a = f.failure(r, http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			restDocs+"/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits").with("Retry-After", strconv.Itoa(f.Seconds))
	default:
		a = f.failure(r, http.StatusInternalServerError, cmp.Or(http.StatusText(f.Status), "Server Error"), restDocs)
	}
	for name, value := range f.Headers {
		a.with(name, value)
	}
	return a
}

// failure takes defaults, which the fault's own status and message replace. Git shows only plain text.
func (f *fault) failure(r *request, status int, message, documentation string) answer {
	status, message = cmp.Or(f.Status, status), cmp.Or(f.Message, message)
	if isGit(r) {
		return text(status, message+"\n")
	}
	return documentedFailure(status, message, documentation)
}
