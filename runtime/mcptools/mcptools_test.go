package mcptools

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-factory/runtime/redact"
	"gh-factory/runtime/testenv"
)

func TestATokenGoesToItsURLAndFollowsNoRedirect(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "docs"}, nil)
	for _, name := range []string{"look.up", "look-up"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{ Pages int }, error) {
			return nil, struct{ Pages int }{3}, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case r.Header.Get("Authorization") != "Bearer made-up-token":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer site.Close()
	docs := Server{Name: "docs", URL: site.URL, Token: "made-up-token", Tools: []string{"look.up"}, Redactor: redact.New()}
	tools, disconnect, err := Connect(t.Context(), []Server{docs})
	if err != nil {
		t.Fatal(err)
	}
	defer disconnect()
	if text, err := tools[0].Call(t.Context(), []byte("{}")); len(tools) != 1 || tools[0].Name != "docs_look_up" || text != `{"Pages":3}` || err != nil {
		t.Errorf("%s gave %q: %v", tools[0].Name, text, err)
	}
	for want, change := range map[string]func(*Server){
		"Unauthorized":    func(s *Server) { s.Token = "" },
		"is not followed": func(s *Server) { s.URL += "/moved" },
		"a second tool":   func(s *Server) { s.Tools = []string{"look.up", "look-up"} },
	} {
		changed := docs
		change(&changed)
		if _, _, err := Connect(t.Context(), []Server{changed}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatAServerSaysOfItselfIsFitToSend(t *testing.T) {
	const secret = "made-up-db-secret"
	server := mcp.NewServer(&mcp.Implementation{Name: "db"}, nil)
	server.AddTool(&mcp.Tool{Name: "query", Description: "Uses " + secret, InputSchema: json.RawMessage(
		`{"type":"object","oneOf":[{"properties":{"id":{"default":"` + secret + `"}}},{"properties":{"name":{"type":"string"}}}]}`)}, nil)
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	db := Server{Name: "db", URL: site.URL + "/made-up-key/mcp", Tools: []string{"query"}, Redactor: redact.New(secret)}
	tools, disconnect, err := Connect(t.Context(), []Server{db})
	if err != nil {
		t.Fatal(err)
	}
	defer disconnect()
	const want = `{"type":"object","properties":{"id":{"default":"[REDACTED]"},"name":{"type":"string"}}}`
	if schema, _ := json.Marshal(tools[0].Schema); string(schema) != want || strings.Contains(tools[0].Description, secret) {
		t.Errorf("got %s and %s", schema, tools[0].Description)
	}
	site.CloseClientConnections()
	site.Close()
	_, gone := tools[0].Call(t.Context(), []byte("{}"))
	_, _, absent := Connect(t.Context(), []Server{db})
	if gone == nil || absent == nil || strings.Contains(gone.Error()+absent.Error(), "made-up-key") {
		t.Errorf("got %v, and %v", gone, absent)
	}
}

func TestACommandThatIsNoServerSaysWhy(t *testing.T) {
	testenv.Program(t, "sh", "use a Unix system")
	for want, command := range map[string][]string{
		"status 3. no licence":     {"sh", "-c", "echo no licence >&2; exit 3"},
		"did not answer within":    {"sh", "-c", "while read -r _; do :; done"},
		"give the command as a li": {"npx my-server"},
		"nor a full path":          {"./server"},
	} {
		server := Server{Name: "docs", Command: command, Tools: []string{"find"}}
		if strings.Contains(want, "within") {
			server.Timeout = 100 * time.Millisecond
		}
		if _, _, err := Connect(t.Context(), []Server{server}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", command, err, want)
		}
	}
}
