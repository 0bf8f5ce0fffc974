package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"gh-factory/runtime/fake"
)

const (
	sayStep      = "say"
	statusStep   = "status"
	hangStep     = "hang"
	togetherStep = "together"
	cutStep      = "cut"
	refuseStep   = "refuse"
	brokenStep   = "broken"
	droppedStep  = "dropped"
)

// The kinds of a status step.
const (
	quotaKind  = "quota"
	filterKind = "filter"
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
	// failed is the history of the last request, if that met a passing fault.
	failed []Message
}

type statusFault struct {
	Code       int    `json:"code"`
	Message    string `json:"message"`
	RetryAfter int    `json:"retry_after"`
	Times      *int   `json:"times"`
	Kind       string `json:"kind"`
}

// advance records the request and takes its step. The caller holds the lock.
func (s *Server) advance(request Request, r *http.Request) (reply, *statusFault) {
	current, known := s.progress[request.Role]
	// The CLI marks as the agent's every request that no new prompt caused, retries included.
	// Other clients mark nothing, so their retry is the same history after a passing fault.
	initiator := r.Header.Get("X-Initiator")
	retried := initiator == "agent" || initiator == "" && known && current.failed != nil && slices.Equal(current.failed, request.Messages)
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
	current.failed = nil
	if step.Tool == brokenStep || step.Tool == droppedStep || fault != nil && fault.passing() {
		current.failed = request.Messages
	}
	return reply{id: len(s.requests), request: request, step: step, quirks: s.quirks}, fault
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
		case step.Tool == brokenStep || step.Tool == droppedStep:
			if replies == 0 && p.refused[i] == 0 {
				p.refused[i]++
				return step, nil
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
	err := json.Unmarshal(args, &fault)
	if !slices.Contains([]string{"", quotaKind, filterKind}, fault.Kind) {
		return &statusFault{Code: http.StatusBadRequest, Message: fmt.Sprintf("modeltest: the kind of a status is quota or filter, not %q", fault.Kind)}
	}
	if fault.Kind != "" {
		fault.Code = cmp.Or(fault.Code, http.StatusBadRequest)
	}
	if err != nil || fault.Code < 400 || fault.Code > 599 {
		return &statusFault{Code: http.StatusBadRequest, Message: fmt.Sprintf("modeltest: status needs whole numbers and a code from 400 to 599, not %s", args)}
	}
	fault.Message = cmp.Or(fault.Message, http.StatusText(fault.Code))
	return &fault
}

// passing reports whether a client has reason to try again.
func (f *statusFault) passing() bool {
	return f.Kind == "" && (f.Code >= 500 || slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, f.Code))
}
