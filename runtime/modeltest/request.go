package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
)

var roleLine = regexp.MustCompile(`You are the (\w+) in gh-factory`)

// Request is one chat request, as it arrived.
type Request struct {
	// Vendor is empty on the routes of Copilot and of ProviderURL.
	Vendor Vendor
	Path   string
	// Role is empty when the prompt names none.
	Role string
	// Ordinal counts the role's earlier conversations under the current script.
	Ordinal         int
	Model           string
	ReasoningEffort string
	Tools           []string
	Messages        []Message
	Stream          bool
	// Authorization is the value of the header that held the key.
	Authorization string
	Body          []byte
}

// Message is one entry of a request's history. Role is system, user, assistant or tool.
type Message struct{ Role, Text string }

type wireRequest struct {
	Model           string
	ReasoningEffort string `json:"reasoning_effort"`
	Stream          bool
	Messages        []struct {
		Role    string
		Content content
	}
	Tools []struct{ Function struct{ Name string } }
}

// content is a message's text, which the wire gives as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

func readRequest(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{
		Model: wire.Model, ReasoningEffort: wire.ReasoningEffort, Stream: wire.Stream,
		Path: r.URL.Path, Authorization: r.Header.Get("Authorization"), Body: body,
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range wire.Messages {
		request.add(message.Role, string(message.Content))
	}
	return request, nil
}

func (r *Request) add(role, text string) {
	r.Messages = append(r.Messages, Message{Role: role, Text: text})
	// `copilot -p` has a system prompt of its own, so there the user's message names the role.
	if match := roleLine.FindStringSubmatch(text); match != nil && r.Role == "" {
		r.Role = match[1]
	}
}

// addReply joins the pieces in which a vendor keeps one reply.
func (r *Request) addReply(text string) {
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == "assistant" {
		r.Messages[last].Text += text
		return
	}
	r.add("assistant", text)
}

// offeredAs gives a script's tool the name that it has on the wire, where MCP puts its server's name first.
func (r Request) offeredAs(tool string) string {
	for _, offered := range r.Tools {
		if strings.HasSuffix(offered, "-"+tool) {
			return offered
		}
	}
	return tool
}

// asksForSummary reports whether the CLI is compacting the conversation.
func (r Request) asksForSummary() bool {
	return len(r.Messages) > 0 && strings.HasPrefix(r.Messages[len(r.Messages)-1].Text, "Please create a detailed summary of the conversation")
}

// replies counts what the model has already answered in this conversation.
func (r Request) replies() int {
	count := 0
	for _, message := range r.Messages {
		if message.Role == "assistant" {
			count++
		}
	}
	return count
}
