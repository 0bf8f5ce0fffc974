// Package forgetest is a stateful stand-in for GitHub on loopback: REST, GraphQL and git over HTTP.
// It checks every API request against GitHub's own descriptions, and records those that fail as violations.
package forgetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Token is the only credential that the server accepts, also after ghs_, by which the Copilot CLI knows a job's token.
const Token = "made-up-github-token-7f3a9c51e2"

const (
	restPrefix  = "/api/v3"
	graphQLPath = "/api/graphql"
	firstID     = 1 << 32 // As on GitHub, ids do not fit in 32 bits.
)

// Server holds the repository acme/widgets and, once it is forked, dev/widgets.
type Server struct {
	// URL is the web and git address. The REST API is under /api/v3.
	URL string

	descriptions *descriptions
	// elsewhere is another host, which redirects lead to and which must never see the token.
	elsewhere     *httptest.Server
	folder        string
	defaultBranch string
	closing       chan struct{}
	hangs         chan struct{}

	mu                     sync.Mutex
	settings               settings
	forked, strangerForked bool
	// pushedAt is by repository.
	pushedAt    map[string]string
	attachments []attachment
	lastID      int64
	issues      []*issue
	threads     []*thread
	rules       []*ciRule
	builds      []*build
	faults      []*fault

	// workflowRuns are conclusions by id, and dispatches the inputs of those that were dispatched.
	workflowRuns                  map[int64]string
	dispatched                    []int64
	dispatches, artifacts, labels []string

	requests, requestsElsewhere, violations []string
}

// Start serves the branches and tags of the repository in source until the test ends.
// The current branch becomes the default one.
func Start(t testing.TB, source string) *Server {
	t.Helper()
	s := &Server{
		descriptions: describe(t),
		folder:       t.TempDir(),
		closing:      make(chan struct{}),
		hangs:        make(chan struct{}, 64),
		lastID:       firstID,
		workflowRuns: map[int64]string{},
		pushedAt:     map[string]string{},
	}
	if err := s.importRepository(source); err != nil {
		t.Fatal(err)
	}
	s.elsewhere = httptest.NewServer(http.HandlerFunc(s.serveElsewhere))
	front := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.URL = "http://" + front.Listener.Addr().String()
	front.Start()
	t.Cleanup(func() {
		close(s.closing)
		front.Close()
		s.elsewhere.Close()
	})
	return s
}

// request has its body read already, because faults, validation and handlers all need it.
type request struct {
	*http.Request
	body []byte
	// repo is the OWNER/NAME in the path, if there is one.
	repo string
	// declined is the reason with which a fault refuses each ref of a push.
	declined string
}

// target is the path and query, without the REST prefix.
func (r *request) target() string { return strings.TrimPrefix(r.URL.RequestURI(), restPrefix) }

func (s *Server) serve(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(incoming.Body)
	if err != nil {
		return
	}
	r := &request{Request: incoming, body: body}
	r.Body, r.ContentLength, r.TransferEncoding = http.NoBody, int64(len(body)), nil
	if len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	switch reply := s.record(r); reply.lost {
	case hang:
		s.hang(r.Context())
		fallthrough
	case drop:
		panic(http.ErrAbortHandler)
	default:
		maps.Copy(w.Header(), reply.header)
		w.WriteHeader(reply.status)
		_, _ = w.Write(reply.body)
	}
}

// record answers one request at a time, and notes the outcome.
func (s *Server) record(r *request) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := s.respond(r)
	s.requests = append(s.requests, fmt.Sprintf("%s %s %s", r.Method, r.target(), reply.outcome()))
	return reply
}

// respond validates first, so that neither a bad token nor a fault hides a violation.
func (s *Server) respond(r *request) answer {
	if strings.HasPrefix(r.URL.Path, attachmentsPrefix) {
		return s.redirectToAttachment(r)
	}
	perform, refusal := s.route(r)
	if perform == nil {
		return refusal
	}
	if len(r.Header.Values("Authorization")) > 1 {
		return s.violation(r, http.StatusBadRequest, "more than one Authorization header")
	}
	if s.settings.Expired || !authorized(r) {
		if isGit(r) {
			return text(http.StatusUnauthorized, "Bad credentials\n").with("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		return failure(http.StatusUnauthorized, "Bad credentials")
	}
	if err := s.followBranches(); err != nil {
		return s.broken(r, err)
	}
	fault := s.faultFor(r)
	if fault == nil {
		return perform()
	}
	if fault.Kind == workflowTimeout {
		r.declined = cmp.Or(fault.Message, workflowTimeoutReason)
		return perform()
	}
	if fault.After {
		perform()
	}
	return fault.answer(r, s.elsewhere.URL)
}

// route returns what performs a valid request, or else the answer to an invalid one.
func (s *Server) route(r *request) (func() answer, answer) {
	switch {
	case isGit(r):
		return s.routeGit(r)
	case r.URL.Path == graphQLPath:
		return s.routeGraphQL(r)
	default:
		return s.routeREST(r)
	}
}

func isGit(r *request) bool { return !strings.HasPrefix(r.URL.Path, "/api/") }

func authorized(r *request) bool {
	if isGit(r) {
		name, password, _ := r.BasicAuth()
		return name == "x-access-token" && strings.TrimPrefix(password, "ghs_") == Token
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimPrefix(token, "ghs_") == Token && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "token"))
}

func (s *Server) violation(r *request, status int, problem string) answer {
	s.violations = append(s.violations, fmt.Sprintf("%s %s: %s", r.Method, r.target(), strings.Join(strings.Fields(problem), " ")))
	return failure(status, problem)
}

// broken reports the stand-in's own failure as a violation, so that no test passes because of it.
func (s *Server) broken(r *request, err error) answer {
	return s.violation(r, http.StatusInternalServerError, "the stand-in failed: "+err.Error())
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
