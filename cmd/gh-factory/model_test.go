package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/testenv"
)

func model(ts *testscript.TestScript, args []string) {
	w := worldOf(ts)
	switch verb, args := args[0], args[1:]; {
	case verb == "provider" && len(args) <= 1:
		testenv.Copilot(w.t)
		loadScript(ts, args)
		ts.Setenv("MODEL_KEY", "made-up-provider-key")
		ts.Check(appendFile(ts.Getenv("USER_CONFIG"), fmt.Sprintf("provider: {base_url: %q, api_key_env: MODEL_KEY}\n", w.model.ProviderURL())))
	case verb == "signed-in" && len(args) <= 1:
		testenv.Copilot(w.t)
		loadScript(ts, args)
		for _, entry := range w.model.SignedInEnv() {
			name, value, _ := strings.Cut(entry, "=")
			ts.Setenv(name, value)
		}
	case verb == "vendors":
		for _, name := range args {
			variables, known := vendorVariables()[modeltest.Vendor(name)]
			if !known {
				ts.Fatalf("there is no vendor %s", name)
			}
			ts.Setenv(variables[0], w.model.VendorURL(modeltest.Vendor(name)))
			ts.Setenv(variables[1], modeltest.VendorKey(modeltest.Vendor(name)))
		}
		ts.Defer(func() {
			if rejected := w.model.Rejections(); len(rejected) > 0 {
				w.t.Errorf("a vendor would have refused these requests:\n%s", strings.Join(rejected, "\n"))
			}
		})
	case verb == "script" && len(args) <= 1:
		loadScript(ts, args)
	case verb == "list" && len(args) == 1:
		w.model.SetModels(decodeJSON[[]modeltest.Model](ts, ts.ReadFile(args[0])))
	case verb == "plan" && len(args) == 1 && slices.Contains(modeltest.Plans(), args[0]):
		w.model.SetModels(modeltest.Catalogue(args[0]))
	case verb == "drop":
		all := modeltest.DefaultModels()
		kept := slices.DeleteFunc(slices.Clone(all), func(m modeltest.Model) bool { return slices.Contains(args, m.Name) })
		if len(kept) != len(all)-len(args) {
			ts.Fatalf("not all of %q are in the catalogue", args)
		}
		w.model.SetModels(kept)
	case verb == "quirks" && len(args) == 1:
		w.model.SetQuirks(decodeJSON[modeltest.Quirks](ts, args[0]))
	case verb == "wait-hang" && len(args) == 0:
		ctx, cancel := context.WithTimeout(w.t.Context(), patience)
		defer cancel()
		ts.Check(w.model.WaitForHang(ctx))
	case verb == "dump" && len(args) == 1:
		dump(ts, w.model, ts.MkAbs(args[0]))
	default:
		ts.Fatalf("testdata/README.md has no such model command")
	}
}

// vendorVariables are the address and the key, under the names that the vendors' own SDKs read.
func vendorVariables() map[modeltest.Vendor][2]string {
	return map[modeltest.Vendor][2]string{
		modeltest.Anthropic: {"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"}, modeltest.OpenAI: {"OPENAI_BASE_URL", "OPENAI_API_KEY"},
		modeltest.Google: {"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"}, modeltest.Azure: {"AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"},
		modeltest.OpenRouter: {"OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"},
	}
}

// loadScript takes the stock answers when no file is named.
func loadScript(ts *testscript.TestScript, file []string) {
	var script fake.Script
	if len(file) > 0 {
		var err error
		script, err = fake.ParseScript(file[0], []byte(ts.ReadFile(file[0])))
		ts.Check(err)
	}
	worldOf(ts).model.SetScript(script)
}

func decodeJSON[T any](ts *testscript.TestScript, text string) T {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var value T
	ts.Check(decoder.Decode(&value))
	return value
}

func dump(ts *testscript.TestScript, server *modeltest.Server, folder string) {
	files := map[string][]string{"requests.txt": nil, "bodies.jsonl": nil, "authorization.txt": nil, "other.txt": server.OtherRequests()}
	for _, request := range server.Requests() {
		conversation := fmt.Sprintf("%s-%d", request.Role, request.Ordinal+1)
		tools := strings.Join(slices.Sorted(slices.Values(request.Tools)), ",")
		files["requests.txt"] = append(files["requests.txt"],
			strings.Join([]string{conversation, request.Model, cmp.Or(request.ReasoningEffort, "-"), cmp.Or(tools, "-")}, " "))
		files["bodies.jsonl"] = append(files["bodies.jsonl"], string(request.Body))
		files["authorization.txt"] = append(files["authorization.txt"], request.Authorization)
		if request.Vendor != "" {
			files["vendors.txt"] = append(files["vendors.txt"], strings.Join([]string{conversation, string(request.Vendor), request.Model}, " "))
		}
		var messages []string
		for _, message := range request.Messages {
			messages = append(messages, "["+message.Role+"]", message.Text)
		}
		files[conversation+".txt"] = messages
	}
	files["conversations.txt"] = slices.Compact(slices.Clone(files["requests.txt"]))
	files["vendors.txt"] = slices.Compact(files["vendors.txt"])
	ts.Check(os.MkdirAll(folder, 0o777))
	for name, lines := range files {
		ts.Check(os.WriteFile(filepath.Join(folder, name), []byte(strings.Join(append(lines, ""), "\n")), 0o666))
	}
}
