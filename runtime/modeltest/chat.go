package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"gh-factory/runtime/fake"
)

const (
	sayStep      = "say"
	statusStep   = "status"
	hangStep     = "hang"
	togetherStep = "together"
	cutStep      = "cut"
)

// progress is how far a role has come in its latest conversation.
type progress struct {
	ordinal int
	steps   []fake.Step
	// refused counts, by step, the errors that were sent.
	refused map[int]int
	// answered takes the place of a request's history once that has been summarized.
	answered   int
	summarized bool
}

type statusFault struct {
	Code       int    `json:"code"`
	Message    string `json:"message"`
	RetryAfter int    `json:"retry_after"`
	Times      *int   `json:"times"`
}

func (s *Server) chat(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		writeError(w, http.StatusBadRequest, "modeltest cannot read the request: "+err.Error())
		return
	}
	// The CLI marks as the agent's every request that no new prompt caused, retries included.
	retried := r.Header.Get("X-Initiator") == "agent"

	s.mu.Lock()
	signedIn := r.URL.Path == "/chat/completions"
	if signedIn && !slices.ContainsFunc(s.models, func(m Model) bool { return m.Name == request.Model && !m.Disabled }) {
		s.mu.Unlock()
		writeJSON(w, http.StatusBadRequest, object{"error": object{"message": "The requested model is not supported.", "code": "model_not_supported"}})
		return
	}
	current, known := s.progress[request.Role]
	if !known || request.replies() == 0 && !retried {
		ordinal := 0
		if known {
			ordinal = current.ordinal + 1
		}
		current = &progress{ordinal: ordinal, steps: s.script.Conversation(request.Role, ordinal), refused: map[int]int{}}
		s.progress[request.Role] = current
	}
	request.Ordinal = current.ordinal
	s.requests = append(s.requests, request)
	step, fault := current.next(request)
	answer := reply{id: len(s.requests), request: request, step: step, quirks: s.quirks, billed: signedIn}
	s.mu.Unlock()

	switch {
	case fault != nil:
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		writeError(w, fault.Code, fault.Message)
	case step.Tool == hangStep:
		s.hang(r)
	default:
		answer.write(w, r)
	}
}

// next finds the step that answers the request, or an error in its place.
func (p *progress) next(request Request) (fake.Step, *statusFault) {
	if request.asksForSummary() {
		p.summarized = true
		return fake.Step{Tool: sayStep, Args: json.RawMessage(`{"text": "The work is under way."}`)}, nil
	}
	if !p.summarized {
		p.answered = request.replies()
	}
	replies := p.answered
	for i, step := range p.steps {
		switch {
		case step.Tool == statusStep:
			if fault := parseFault(step.Args); replies == 0 && (fault.Times == nil || p.refused[i] < *fault.Times) {
				p.refused[i]++
				return step, fault
			}
		case replies == 0:
			p.answered++
			return step, nil
		default:
			replies--
		}
	}
	return fake.Step{Tool: sayStep, Args: json.RawMessage(`{"text": "I have nothing to add."}`)}, nil
}

func parseFault(args json.RawMessage) *statusFault {
	var fault statusFault
	if err := json.Unmarshal(args, &fault); err != nil || fault.Code < 400 || fault.Code > 599 {
		return &statusFault{Code: http.StatusBadRequest, Message: fmt.Sprintf("modeltest: status needs whole numbers and a code from 400 to 599, not %s", args)}
	}
	fault.Message = cmp.Or(fault.Message, http.StatusText(fault.Code))
	return &fault
}
