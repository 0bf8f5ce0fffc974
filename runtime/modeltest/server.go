// Package modeltest is a scripted model on loopback, for driving the real
// Copilot CLI. It serves OpenAI's chat completions and stands in for the
// Copilot API, and under VendorURL for the vendors' own APIs, which refuse
// what the real ones do. It follows a fake.Script, in which more steps are faults:
//
//	status: {code: 429, retry_after: 0, times: 2}   # without times: for ever
//	hang: {}                                        # never answers
//	status: {kind: quota}                           # out of credit; filter is a blocked prompt
//	broken: {}                                      # once: an error inside the stream
//	dropped: {}                                     # once: the connection closes mid-stream
//	cut: {}                                         # a reply that ends at the output limit
//	refuse: {}                                      # a reply that is stopped for safety
//
// A say step may add `over: 2s`, to spread its streamed words over that time.
package modeltest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"gh-factory/runtime/fake"
)

// Server is a running model. It is safe for concurrent use.
type Server struct {
	// URL is the root of the server, which is also that of the Copilot API.
	URL string

	http     *httptest.Server
	stopHang context.CancelFunc
	closing  <-chan struct{}

	mu         sync.Mutex
	script     fake.Script
	progress   map[string]*progress
	models     []Model
	quirks     Quirks
	requests   []Request
	others     []string
	rejections []string
	hanging    int
	// hangBegan is closed and replaced whenever a request starts to hang.
	hangBegan chan struct{}
}

// Quirks are the ways in which real providers fall short.
type Quirks struct {
	// IgnoreStream answers with a whole reply even when asked to stream.
	IgnoreStream bool
	// OmitUsage reports no tokens; OmitDetails reports no cached or reasoning tokens.
	OmitUsage, OmitDetails bool
	// NoMCP is an organization's policy that forbids MCP servers.
	NoMCP bool
	// ContextBytes, when above zero, is the largest body that fits in the model's context.
	ContextBytes int
}

func (q Quirks) tooLong(request Request) bool {
	return q.ContextBytes > 0 && len(request.Body) > q.ContextBytes
}

// Start serves the script on a free loopback port until Close.
func Start(script fake.Script) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{stopHang: cancel, closing: ctx.Done(), hangBegan: make(chan struct{}), models: DefaultModels()}
	s.SetScript(script)
	s.http = httptest.NewServer(http.HandlerFunc(s.route))
	s.URL = s.http.URL
	return s
}

// Close ends hanging requests and stops the server.
func (s *Server) Close() {
	s.stopHang()
	s.http.CloseClientConnections()
	s.http.Close()
}

// ProviderURL is the base URL by which the server is an OpenAI-compatible provider.
func (s *Server) ProviderURL() string { return s.URL + "/v1" }

// SetScript replaces the script. Each role starts again at its first conversation.
func (s *Server) SetScript(script fake.Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.progress = script, map[string]*progress{}
}

// SetQuirks changes how replies are sent from now on.
func (s *Server) SetQuirks(quirks Quirks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks = quirks
}

// Requests returns every chat request so far, retries included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// OtherRequests returns all else that was asked, as in "GET /models". Used as
// a proxy, the server refuses everything, and lists it as "CONNECT host:443".
func (s *Server) OtherRequests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.others)
}

// WaitForHang returns once a request is hanging, or with ctx's error.
func (s *Server) WaitForHang(ctx context.Context) error {
	s.mu.Lock()
	hanging, began := s.hanging > 0, s.hangBegan
	s.mu.Unlock()
	if hanging {
		return nil
	}
	select {
	case <-began:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Server) hang(r *http.Request) {
	s.mu.Lock()
	s.hanging++
	close(s.hangBegan)
	s.hangBegan = make(chan struct{})
	s.mu.Unlock()
	select {
	case <-r.Context().Done():
	case <-s.closing:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hanging--
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.Header.Get("Authorization"), RevokedToken) {
		writeError(w, http.StatusUnauthorized, "Bad credentials")
		return
	}
	target, _, _ := strings.Cut(r.RequestURI, "?")
	route := r.Method + " " + target
	if route == "POST /v1/chat/completions" || route == "POST /chat/completions" {
		s.chat(w, r)
		return
	}
	v, path := vendorAt(target)
	if v != nil && r.Method == http.MethodPost {
		if wire := v.wireAt(path); wire != nil {
			s.vendorChat(w, r, v, wire)
			return
		}
	}
	s.mu.Lock()
	s.others = append(s.others, route)
	s.mu.Unlock()
	if v != nil {
		v.serveOther(w, r, path)
		return
	}
	switch route {
	case "GET /copilot_internal/user":
		s.serveUser(w, r)
	case "GET /models":
		s.serveModels(w)
	default:
		writeError(w, http.StatusNotFound, "modeltest does not serve "+route)
	}
}

// object is a JSON object that is written and never read.
type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"error": object{"message": message}})
}
