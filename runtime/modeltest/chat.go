package modeltest

import (
	"net/http"
	"slices"
	"strconv"
)

// chat serves the lenient chat completions of Copilot and of local servers.
func (s *Server) chat(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		writeError(w, http.StatusBadRequest, "modeltest cannot read the request: "+err.Error())
		return
	}
	s.mu.Lock()
	signedIn := r.URL.Path == "/chat/completions"
	if signedIn && !slices.ContainsFunc(s.models, func(m Model) bool { return m.Name == request.Model && !m.Disabled }) {
		s.mu.Unlock()
		writeJSON(w, http.StatusBadRequest, object{"error": object{"message": "The requested model is not supported.", "code": "model_not_supported"}})
		return
	}
	if s.quirks.tooLong(request) {
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		// As llama.cpp's server says it.
		writeJSON(w, http.StatusBadRequest, object{"error": object{
			"code": http.StatusBadRequest, "type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8192,
			"message": "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
		}})
		return
	}
	answer, fault := s.advance(request, r)
	answer.billed = signedIn
	s.mu.Unlock()

	switch {
	case fault != nil && fault.Kind != "":
		openAIVendor().fail(w, openAIVendor().scripted(fault))
	case fault != nil:
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		writeError(w, fault.Code, fault.Message)
	case answer.step.Tool == hangStep:
		s.hang(r)
	default:
		answer.write(w, r)
	}
}
