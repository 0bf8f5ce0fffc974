package modeltest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-factory/runtime/fake"
	"gh-factory/runtime/process"
	"gh-factory/runtime/testenv"
)

func serve(t *testing.T, text string) *Server {
	t.Helper()
	script, err := fake.ParseScript("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	s := Start(script)
	t.Cleanup(s.Close)
	return s
}

// ask sends the role's request after some replies, and returns the status and the body as one text.
func ask(ctx context.Context, s *Server, role, initiator string, replies int) string {
	body := fmt.Sprintf(`{"model": "m", "messages": [{"role": "system", "content": [{"text": "You are the %s in gh-factory, a tool."}]}%s]}`,
		role, strings.Repeat(`, {"role": "assistant", "content": null}`, replies))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.ProviderURL()+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("X-Initiator", initiator)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + string(text)
}

func TestScriptIsFollowed(t *testing.T) {
	s := serve(t, `
tester:
  - [status: {code: 429, times: 2}, view: {path: first}, status: {code: 500}]
  - [status: {code: 7}]
  - [say: {text: last}]
`)
	for i, turn := range []struct {
		role, initiator string
		replies         int
		want            string
	}{
		{"tester", "user", 0, "429 Too"},
		{"tester", "agent", 0, "429 Too"},
		{"tester", "agent", 0, "first"},
		{"tester", "agent", 1, "500 Internal"},
		{"tester", "agent", 1, "500 Internal"},
		{"reviewer", "user", 0, "tool_calls"},
		{"tester", "user", 0, "from 400 to 599"},
		{"tester", "user", 0, "last"},
		{"tester", "user", 1, "nothing to add"},
		{"tester", "user", 0, "last"},
	} {
		if got := ask(t.Context(), s, turn.role, turn.initiator, turn.replies); !strings.Contains(got, turn.want) {
			t.Errorf("request %d: got %s, want %s", i, got, turn.want)
		}
	}
	s.SetScript(fake.Script{})
	ask(t.Context(), s, "tester", "user", 0)
	var ordinals []int
	for _, request := range s.Requests() {
		ordinals = append(ordinals, request.Ordinal)
	}
	if got := fmt.Sprint(ordinals); got != "[0 0 0 0 0 0 1 2 2 3 0]" {
		t.Errorf("ordinals: %s", got)
	}
}

func TestANewConversationFollowsAHang(t *testing.T) {
	s := serve(t, `tester: [[hang: {}], [say: {text: back}]]`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go ask(ctx, s, "tester", "user", 0)
	if err := s.WaitForHang(ctx); err != nil {
		t.Fatal(err)
	}
	if got := ask(ctx, s, "tester", "user", 0); !strings.Contains(got, "back") {
		t.Errorf("got %s", got)
	}
}

func TestServesCopilotsPromptMode(t *testing.T) {
	s, home := serve(t, `tester: [glob: {pattern: "*"}, say: {text: all is well}]`), t.TempDir()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	result, err := process.Run(t.Context(), process.Command{
		Path: testenv.Copilot(t), Args: []string{"-p", "You are the tester in gh-factory."}, Dir: home,
		Env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "COPILOT_PKG_CACHE_HOME=" + filepath.Join(cache, "copilot"),
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=m", "COPILOT_PROVIDER_BASE_URL=" + s.ProviderURL(),
		},
		Stdout: &output, Stderr: &output, Timeout: 2 * time.Minute,
	})
	if err != nil || !result.OK() || !strings.Contains(output.String(), "all is well") || len(s.Requests()) != 2 {
		t.Errorf("%+v, %v after %d requests:\n%s", result, err, len(s.Requests()), &output)
	}
}
