package copilot

import (
	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

// usageOf keeps what the server reported, and drops the zeros that the CLI puts in place of the rest.
func usageOf(call *sdk.AssistantUsageData) agent.Usage {
	var usage agent.Usage
	// No real call has an empty prompt.
	if value(call.InputTokens) > 0 {
		usage.InputTokens, usage.OutputTokens, usage.ReasoningTokens = call.InputTokens, call.OutputTokens, call.ReasoningTokens
	}
	cacheReported := value(call.CacheDetailsReported)
	if cacheReported || value(call.CacheReadTokens) > 0 {
		usage.CacheReadTokens = call.CacheReadTokens
	}
	// Only Anthropic's API always counts cache writes.
	if cacheReported && value(call.APIEndpoint) == rpc.AssistantUsageAPIEndpointV1Messages || value(call.CacheWriteTokens) > 0 {
		usage.CacheWriteTokens = call.CacheWriteTokens
	}
	if call.CopilotUsage != nil && value(call.AiCreditsStatus) != rpc.AiCreditsStatusUnavailable {
		usage.NanoAIU = new(int64(call.CopilotUsage.TotalNanoAiu))
	}
	return usage
}

// compactionUsage is what the CLI spent on summarizing a conversation that outgrew the model's context.
func compactionUsage(used *rpc.CompactionCompleteCompactionTokensUsed) agent.Usage {
	call := &sdk.AssistantUsageData{
		InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, AiCreditsStatus: used.AiCreditsStatus,
		CacheReadTokens: used.CacheReadTokens, CacheWriteTokens: used.CacheWriteTokens,
	}
	if used.CopilotUsage != nil {
		call.CopilotUsage = &rpc.AssistantUsageCopilotUsage{TotalNanoAiu: used.CopilotUsage.TotalNanoAiu}
	}
	return usageOf(call)
}
