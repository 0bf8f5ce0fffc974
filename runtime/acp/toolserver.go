package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
)

const (
	loopback   = "127.0.0.1"
	serverName = "factory"
	// toolPrefix is what the agent puts before the name of each of the server's tools.
	toolPrefix = serverName + "-"
	// maxCallBytes leaves room for the largest file that a change may hold.
	maxCallBytes = 16 << 20
)

// toolServer serves one conversation's tools over MCP, on loopback, to whoever has its secret.
type toolServer struct {
	http        *http.Server
	url, bearer string
	// listed is closed once the agent has asked for the tools.
	listed chan struct{}
}

func serveTools(tools []agent.Tool, call mcp.ToolHandler) (*toolServer, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, &agent.Failure{Kind: agent.FailureSetup, Cause: "cannot serve the tools (" + err.Error() + ")", Fix: "allow listening on 127.0.0.1, or use --runtime copilot"}
	}
	s := &toolServer{url: "http://" + listener.Addr().String(), bearer: "Bearer " + rand.Text(), listed: make(chan struct{})}
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, tool := range tools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema}, call)
	}
	noteListed := sync.OnceFunc(func() { close(s.listed) })
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				defer noteListed()
			}
			return next(ctx, method, request)
		}
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxCallBytes})
	s.http = &http.Server{Handler: s.guard(handler), ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = s.http.Serve(listener) }() // It returns at Close.
	return s, nil
}

func (s *toolServer) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.bearer)) != 1 {
			http.Error(w, "wrong secret", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// config describes the server to the agent. ACP's own way to do so cannot lift the time limit
// on a call, nor stop the agent from dropping invisible characters, which an edit has to match exactly.
func (s *toolServer) config() json.RawMessage {
	return fmt.Appendf(nil, `{"mcpServers": {%q: {"type": "http", "url": %q, "headers": {"Authorization": %q}, "tools": ["*"],
		"timeout": %d, "deferTools": "never", "filterMapping": "none"}}}`,
		serverName, s.url, s.bearer, (7 * 24 * time.Hour).Milliseconds())
}

// forToolServer keeps calls and their secret away from a proxy. It also keeps
// the agent from moving a long result to a file, which no tool could read.
func forToolServer(env []string) []string {
	direct := strings.TrimPrefix(cmp.Or(process.Getenv(env, "NO_PROXY"), process.Getenv(env, "no_proxy"))+","+loopback, ",")
	return slices.Concat(env, []string{"NO_PROXY=" + direct, "no_proxy=" + direct, fmt.Sprint("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES=", maxCallBytes)})
}

// awaitAgent keeps a model from being paid to work without its tools.
func (s *toolServer) awaitAgent(ctx context.Context) error {
	const patience = 20 * time.Second
	select {
	case <-s.listed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(patience):
		return &agent.Failure{
			Kind:  agent.FailureSetup,
			Cause: "the Copilot CLI did not connect to the MCP server that has its tools",
			Fix:   "have your organization's Copilot policy allow MCP servers, or use --runtime copilot for a new run",
		}
	}
}
