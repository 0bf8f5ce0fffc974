package modeltest

import (
	"cmp"
	"net/http"
	"slices"
)

// Made-up tokens for COPILOT_GITHUB_TOKEN. The server takes any token but RevokedToken.
const (
	Token        = "gho_modeltestMadeUpToken"
	RevokedToken = "gho_modeltestRevokedToken"
)

// Model is one entry of the account's list.
type Model struct {
	Name             string
	ReasoningEfforts []string
	LongContext      bool
	// MaxPromptTokens is 900,000 when zero. Near it the CLI asks for a summary, which takes no step.
	MaxPromptTokens int
	// Disabled lists the model as forbidden by the organization's policy.
	Disabled bool
	// Blind takes no images.
	Blind bool
}

// SetModels replaces the account's list. A CLI that is running keeps the one it has read.
func (s *Server) SetModels(models []Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = slices.Clone(models)
}

// SignedInEnv is the environment that makes the copilot runtime sign in to this server.
func (s *Server) SignedInEnv() []string {
	return []string{"FACTORY_TEST_COPILOT_API=" + s.URL, "COPILOT_GITHUB_TOKEN=" + Token}
}

func (s *Server) serveUser(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	writeJSON(w, http.StatusOK, object{
		"login": "octocat", "copilot_plan": "individual", "chat_enabled": true, "is_mcp_enabled": !s.quirks.NoMCP,
		"endpoints": object{"api": "http://" + r.Host},
	})
}

func (s *Server) serveModels(w http.ResponseWriter) {
	s.mu.Lock()
	models := s.models
	s.mu.Unlock()
	list := []object{}
	for _, model := range models {
		list = append(list, model.describe())
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": list})
}

func (m Model) describe() object {
	supports := object{"tool_calls": true, "streaming": true, "vision": !m.Blind}
	limits := object{"max_prompt_tokens": cmp.Or(m.MaxPromptTokens, 900_000), "max_context_window_tokens": 1_000_000}
	if !m.Blind {
		limits["vision"] = object{"max_prompt_images": 5, "max_prompt_image_size": 3 << 20, "supported_media_types": []string{"image/jpeg", "image/png", "image/webp", "image/gif"}}
	}
	if len(m.ReasoningEfforts) > 0 {
		supports["reasoning_effort"] = m.ReasoningEfforts
	}
	price := object{"input_price": 100, "output_price": 500}
	prices := object{"batch_size": 1_000_000, "default": price}
	if m.LongContext {
		prices["long_context"] = price
	}
	state := "enabled"
	if m.Disabled {
		state = "disabled"
	}
	return object{
		"id": m.Name, "name": m.Name, "model_picker_enabled": true,
		"policy":              object{"state": state},
		"billing":             object{"multiplier": 1, "token_prices": prices},
		"supported_endpoints": []string{"/chat/completions"},
		"capabilities": object{
			"type": "chat", "supports": supports, "limits": limits,
		},
	}
}
