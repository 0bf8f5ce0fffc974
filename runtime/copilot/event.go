package copilot

import (
	"encoding/json"

	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

// Report is what one of the CLI's session events says about a model call. It has one of Usage, Retrying and Failure, or none.
type Report struct {
	Usage *agent.Usage
	// CutOff goes with the Usage of a reply that ended at the output limit.
	CutOff bool
	// Retrying is a refusal that the CLI may wait out. Failure is one that ended the turn.
	Retrying, Failure *agent.Failure
}

// ReportEvents are the types of the session events that Read understands.
func ReportEvents() []string {
	return []string{"assistant.usage", "session.compaction_complete", "model.call_failure", "session.error"}
}

// Read interprets the data of a session event. A model call whose data is missing has unknown usage.
func (p Program) Read(kind string, data json.RawMessage, model string) Report {
	switch kind {
	case "assistant.usage":
		call := decode[sdk.AssistantUsageData](data)
		return Report{Usage: new(usageOf(call)), CutOff: isCutOff(call)}
	case "session.compaction_complete":
		if used := decode[sdk.SessionCompactionCompleteData](data).CompactionTokensUsed; used != nil {
			return Report{Usage: new(compactionUsage(used))}
		} else if len(data) == 0 {
			return Report{Usage: &agent.Usage{}}
		}
	case "model.call_failure":
		return Report{Retrying: p.options.failure(refusalOfCall(decode[sdk.ModelCallFailureData](data)), model)}
	case "session.error":
		return Report{Failure: p.options.failure(refusalOfSession(decode[sdk.SessionErrorData](data)), model)}
	}
	return Report{}
}

// decode leaves what it cannot read unset.
func decode[T any](data json.RawMessage) *T {
	var decoded T
	_ = json.Unmarshal(data, &decoded)
	return &decoded
}

func isCutOff(call *sdk.AssistantUsageData) bool { return value(call.FinishReason) == "length" }

func refusalOfCall(call *sdk.ModelCallFailureData) refusal {
	return refusal{status: int(value(call.StatusCode)), text: value(call.ErrorMessage)}
}

func refusalOfSession(data *sdk.SessionErrorData) refusal {
	return refusal{kind: data.ErrorType, status: int(value(data.StatusCode)), text: data.Message}
}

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
