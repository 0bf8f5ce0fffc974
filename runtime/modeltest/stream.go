package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"
)

// stream sends one reply as server-sent events. It ignores errors, which only mean that the client has gone.
type stream struct {
	w    http.ResponseWriter
	gone <-chan struct{}
	step string
	// over is the time that the words take.
	over    time.Duration
	newline string
	// silent holds the events back, for a client that asked for the reply whole.
	silent bool
}

func (p reply) newStream(w http.ResponseWriter, r *http.Request) (*stream, error) {
	var say struct{ Over string }
	if p.step.Tool == sayStep {
		_ = json.Unmarshal(p.step.Args, &say)
	}
	over, err := time.ParseDuration(cmp.Or(say.Over, "0s"))
	if err != nil {
		return nil, fmt.Errorf("modeltest: over needs a duration such as 2s: %w", err)
	}
	return &stream{w: w, gone: r.Context().Done(), step: p.step.Tool, over: over, newline: "\n", silent: !p.request.Stream}, nil
}

func (s *stream) line(text string) {
	if s.silent {
		return
	}
	s.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(s.w, text, s.newline, s.newline)
	_ = http.NewResponseController(s.w).Flush()
}

func (s *stream) data(body object) { s.line("data: " + encode(body)) }

// event names its kind twice, as Anthropic and the Responses API do.
func (s *stream) event(kind string, body object) {
	body["type"] = kind
	s.line("event: " + kind + s.newline + "data: " + encode(body))
}

// words yields the text at the pace of the script.
func (s *stream) words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		words := strings.SplitAfter(text, " ")
		for _, word := range words {
			select {
			case <-s.gone:
				panic(http.ErrAbortHandler)
			case <-time.After(s.over / time.Duration(len(words))):
				if !yield(word) {
					return
				}
			}
		}
	}
}

// interrupted reports whether an error event is due. For the step dropped, it closes the connection and does not return.
func (s *stream) interrupted() bool {
	if s.step == droppedStep || s.step == brokenStep && s.silent {
		panic(http.ErrAbortHandler)
	}
	return s.step == brokenStep
}

// whole sends a reply that is not streamed, and so can only fail by closing the connection.
func (s *stream) whole(body object) {
	s.silent = true
	s.interrupted()
	writeJSON(s.w, http.StatusOK, body)
}

// halves splits a text so that neither part is JSON.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func encode(value any) string {
	data, _ := json.Marshal(value) // only plain data comes here
	return string(data)
}
