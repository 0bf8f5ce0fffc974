package agenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/testenv"
)

// Script parses a script for the fake runtime or the scripted model.
func Script(t testing.TB, script string) fake.Script {
	t.Helper()
	parsed, err := fake.ParseScript("test.yaml", []byte(script))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// HostEnv has an empty home, so that no test meets the developer's login, and
// the developer's cache, so that the CLI unpacks itself only once.
func HostEnv(t testing.TB, home string) []string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		"COPILOT_CLI_PATH=" + testenv.Copilot(t), "PATH=" + os.Getenv("PATH"),
		"HOME=" + home, "COPILOT_PKG_CACHE_HOME=" + filepath.Join(cache, "copilot"),
	}
}

type verdict struct {
	Verdict string `json:"verdict"`
}

type viewArgs struct {
	Text string `json:"text"`
	Fail bool   `json:"fail,omitempty"`
}

// TesterRequest has one tool, which echoes its text under the name of one of the CLI's own.
func TesterRequest() agent.Request {
	schema := agent.SchemaFor[verdict]()
	return agent.Request{
		Role: "tester", System: "You are the tester in gh-factory.", Prompt: "Judge the change.",
		Choice: agent.Choice{Model: "gpt-6-sol", Reasoning: "high"},
		Tools: []agent.Tool{agent.NewTool("view", "Echo.", func(_ context.Context, args viewArgs) (string, error) {
			if args.Fail {
				return "", errors.New(args.Text)
			}
			return args.Text, nil
		})},
		Artifact: &agent.Artifact{Schema: schema, Check: func(raw json.RawMessage) error {
			_, err := agent.Decode[verdict](schema, raw)
			return err
		}},
	}
}

// LastText is the newest message that the model was sent.
func LastText(request modeltest.Request) string {
	return request.Messages[len(request.Messages)-1].Text
}

// WantFailure asserts that err is a failure of this kind, which mentions all the words.
func WantFailure(t *testing.T, err error, kind agent.FailureKind, words ...string) {
	t.Helper()
	t.Log(err)
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v, want a %s failure", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

// WriteFile writes an executable file and its folders, and returns its path.
func WriteFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

// WriteLogin gives a home folder a login of the Copilot CLI, with an MCP server and
// instructions ("Answer in verse.") beside it. The server makes the file started.
func WriteLogin(t testing.TB, home, token string) (started string) {
	t.Helper()
	const user = `{"host": "https://github.com", "login": "octocat"}`
	started = filepath.Join(home, "mcp-started")
	WriteFile(t, filepath.Join(home, ".copilot/config.json"), fmt.Sprintf(
		`{"lastLoggedInUser": %s, "loggedInUsers": [%[1]s], "copilotTokens": {"https://github.com:octocat": %q}}`, user, token))
	WriteFile(t, filepath.Join(home, ".copilot/mcp-config.json"), fmt.Sprintf(
		`{"mcpServers": {"mine": {"type": "local", "command": "touch", "args": [%q], "tools": ["*"]}}}`, started))
	WriteFile(t, filepath.Join(home, ".copilot/copilot-instructions.md"), "Answer in verse.")
	return started
}

// Answering is a tool's Call that gives these texts in turn, and then the last again.
func Answering(texts ...string) func(context.Context, json.RawMessage) (string, error) {
	return func(context.Context, json.RawMessage) (text string, _ error) {
		if text = texts[0]; len(texts) > 1 {
			texts = texts[1:]
		}
		return text, nil
	}
}
