package agent

// Usage is what model calls consumed, in the runtime's own units. A nil figure
// was not reported: it is unknown, not zero.
type Usage struct {
	ModelCalls int `json:"model_calls"`
	// InputTokens includes the cached ones.
	InputTokens      *int64   `json:"input_tokens"`
	OutputTokens     *int64   `json:"output_tokens"`
	CacheReadTokens  *int64   `json:"cache_read_tokens"`
	CacheWriteTokens *int64   `json:"cache_write_tokens"`
	ReasoningTokens  *int64   `json:"reasoning_tokens"`
	NanoAIU          *int64   `json:"nano_aiu"`
	PremiumRequests  *float64 `json:"premium_requests"`
}

// Plus adds two usages. A figure that is unknown for any model call is unknown in the sum.
func (u Usage) Plus(other Usage) Usage {
	if other.ModelCalls == 0 {
		return u
	}
	if u.ModelCalls == 0 {
		return other
	}
	return Usage{
		ModelCalls:       u.ModelCalls + other.ModelCalls,
		InputTokens:      sum(u.InputTokens, other.InputTokens),
		OutputTokens:     sum(u.OutputTokens, other.OutputTokens),
		CacheReadTokens:  sum(u.CacheReadTokens, other.CacheReadTokens),
		CacheWriteTokens: sum(u.CacheWriteTokens, other.CacheWriteTokens),
		ReasoningTokens:  sum(u.ReasoningTokens, other.ReasoningTokens),
		NanoAIU:          sum(u.NanoAIU, other.NanoAIU),
		PremiumRequests:  sum(u.PremiumRequests, other.PremiumRequests),
	}
}

// Tokens is input plus output, or nil when either is unknown.
func (u Usage) Tokens() *int64 { return sum(u.InputTokens, u.OutputTokens) }

// USD is the usage's value at one cent for an AI credit, or nil when unknown.
// GitHub's invoice stays the authority.
func (u Usage) USD() *float64 {
	const nanoAIUPerUSD = 100 * 1e9
	if u.NanoAIU == nil {
		return nil
	}
	return new(float64(*u.NanoAIU) / nanoAIUPerUSD)
}

func sum[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
