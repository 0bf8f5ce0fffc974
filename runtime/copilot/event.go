package copilot

import (
	"encoding/json"

	sdk "github.com/github/copilot-sdk/go"

	"gh-factory/runtime/agent"
)

// Report is what one of the CLI's session events says about a model call. At most one field is set.
type Report struct {
	Usage *agent.Usage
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
		return Report{Usage: new(usageOf(decode[sdk.AssistantUsageData](data)))}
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

func refusalOfCall(call *sdk.ModelCallFailureData) refusal {
	return refusal{status: int(value(call.StatusCode)), text: value(call.ErrorMessage)}
}

func refusalOfSession(data *sdk.SessionErrorData) refusal {
	return refusal{kind: data.ErrorType, status: int(value(data.StatusCode)), text: data.Message}
}
