package agent

import "math"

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
	// NanoUSD is a cost that is not in Copilot's credits, in billionths of a dollar.
	NanoUSD *int64 `json:"nano_usd,omitempty"`
	// Computed says that some of that cost comes from tokens and prices, and not from the server.
	Computed bool `json:"cost_computed,omitempty"`
}

// Plus adds two usages. A figure that is unknown for any model call is unknown in the sum.
func (u Usage) Plus(other Usage) Usage {
	if other.ModelCalls == 0 {
		return u
	}
	if u.ModelCalls == 0 {
		return other
	}
	total := Usage{
		ModelCalls:       u.ModelCalls + other.ModelCalls,
		InputTokens:      sum(u.InputTokens, other.InputTokens),
		OutputTokens:     sum(u.OutputTokens, other.OutputTokens),
		CacheReadTokens:  sum(u.CacheReadTokens, other.CacheReadTokens),
		CacheWriteTokens: sum(u.CacheWriteTokens, other.CacheWriteTokens),
		ReasoningTokens:  sum(u.ReasoningTokens, other.ReasoningTokens),
		NanoAIU:          sum(u.NanoAIU, other.NanoAIU),
		PremiumRequests:  sum(u.PremiumRequests, other.PremiumRequests),
		Computed:         u.Computed || other.Computed,
	}
	if value := sum(u.Value(), other.Value()); value != nil && total.NanoAIU == nil {
		total.NanoUSD = new(*value / aiuPerUSD)
	}
	return total
}

// Tokens is input plus output, or nil when either is unknown.
func (u Usage) Tokens() *int64 { return sum(u.InputTokens, u.OutputTokens) }

// aiuPerUSD makes an AI credit one cent.
const aiuPerUSD = 100

// Value is the cost in billionths of an AI credit, whichever way it came, or nil when unknown. Caps count in that unit.
func (u Usage) Value() *int64 {
	if u.NanoAIU == nil && u.NanoUSD != nil {
		return new(*u.NanoUSD * aiuPerUSD)
	}
	return u.NanoAIU
}

// USD is Value in dollars. The invoice stays the authority.
func (u Usage) USD() *float64 {
	if u.Value() == nil {
		return nil
	}
	return new(float64(*u.Value()) / (aiuPerUSD * 1e9))
}

// Costing returns the usage with this cost in dollars. No figure from a server can refund a budget, or overflow it.
func (u Usage) Costing(dollars float64) Usage {
	const dearestCall = 1e5
	u.NanoUSD = new(int64(math.Round(min(max(dollars, 0), dearestCall) * 1e9)))
	return u
}

func sum[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
