package modeltest

import (
	"slices"
	"strconv"
	"strings"
)

const (
	threeEfforts = "low medium high"
	fiveEfforts  = "low medium high xhigh max"
	everyEffort  = "none minimal " + fiveEfforts
)

// vendorModel follows the vendors' model pages of December 2026, and never this project's own tables.
type vendorModel struct {
	id, alias string
	// input and output are limits in tokens. A model with no output does not chat.
	input, output int
	// efforts and thinking are the values that it takes.
	efforts, thinking string
	traits            trait
}

type trait int

const (
	// thinksUnasked reasons when the request says nothing of it.
	thinksUnasked trait = 1 << iota
	// fixedSampling takes no temperature, and Claude then hides its thinking unless asked.
	fixedSampling
	// noPrefill needs the user to speak last.
	noPrefill
	// boundThinking has Anthropic's preserved thinking, and takes no forced tool.
	boundThinking
	// noChatReasoning cannot both reason and call tools in chat completions.
	noChatReasoning
)

func (m vendorModel) has(t trait) bool { return m.traits&t != 0 }

// family gives several ids the same description.
func family(ids string, model vendorModel) (models []vendorModel) {
	for model.id = range strings.FieldsSeq(ids) {
		models = append(models, model)
	}
	return models
}

func anthropicModels() []vendorModel {
	const recent = fixedSampling | noPrefill
	large := func(ids, efforts, thinking string, traits trait) []vendorModel {
		return family(ids, vendorModel{input: 1_000_000, output: 128_000, efforts: efforts, thinking: thinking, traits: traits})
	}
	return slices.Concat(
		large("claude-fable-5-2", fiveEfforts, "adaptive", recent|thinksUnasked|boundThinking),
		large("claude-haiku-5-5", fiveEfforts, "adaptive disabled", recent|thinksUnasked|boundThinking),
		large("claude-sonnet-5-5", fiveEfforts, "adaptive between_tools", recent|thinksUnasked|boundThinking),
		large("claude-opus-5-5 claude-fable-5-1", fiveEfforts, "adaptive", recent|thinksUnasked|boundThinking),
		large("claude-opus-5 claude-sonnet-5", fiveEfforts, "adaptive disabled", recent|thinksUnasked),
		large("claude-fable-5", fiveEfforts, "adaptive", recent|thinksUnasked),
		large("claude-opus-4-8 claude-opus-4-7", fiveEfforts, "adaptive disabled", recent),
		large("claude-sonnet-4-6 claude-opus-4-6", threeEfforts+" max", "adaptive enabled disabled", noPrefill),
		[]vendorModel{
			{id: "claude-opus-4-5-20251101", alias: "claude-opus-4-5", input: 200_000, output: 64_000, efforts: threeEfforts, thinking: "enabled disabled"},
			{id: "claude-haiku-4-5-20251001", alias: "claude-haiku-4-5", input: 200_000, output: 64_000, thinking: "enabled disabled"},
		})
}

func openAIModels() []vendorModel {
	reasoning := func(ids, efforts string, traits trait) []vendorModel {
		return family(ids, vendorModel{output: 128_000, efforts: efforts, traits: traits})
	}
	return slices.Concat(
		family("text-embedding-3-small text-embedding-3-large whisper-1 tts-1 gpt-image-1 gpt-realtime gpt-audio-mini omni-moderation-latest", vendorModel{}),
		reasoning("gpt-6.2-astra gpt-6.2-sol", fiveEfforts, thinksUnasked),
		reasoning("gpt-6-astra gpt-6.1-sol gpt-6.1-terra", fiveEfforts, thinksUnasked|noChatReasoning),
		reasoning("gpt-6-sol gpt-6-luna gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna", "none "+fiveEfforts, thinksUnasked|noChatReasoning),
		reasoning("gpt-5.5 gpt-5.5-2026-04-23", "none low medium high xhigh", thinksUnasked|noChatReasoning),
		reasoning("gpt-5.4 gpt-5.4-mini gpt-5.4-nano", "none low medium high xhigh", noChatReasoning),
		reasoning("gpt-5 gpt-5-mini", "minimal "+threeEfforts, thinksUnasked),
		family("gpt-4.1 gpt-4.1-mini", vendorModel{output: 32_768}),
		family("gpt-4o gpt-4o-mini", vendorModel{output: 16_384}))
}

func googleModels() []vendorModel {
	const window = 1_048_576
	return slices.Concat(
		family("gemini-embedding-001", vendorModel{input: 2048}),
		family("gemini-2.5-flash gemini-2.5-pro", vendorModel{input: window, output: 65_536}),
		family("gemini-3.1-flash-lite gemini-3.5-flash gemini-3.5-flash-lite gemini-3.6-flash", vendorModel{input: window, output: 65_536, efforts: "minimal " + threeEfforts}),
		family("gemini-3.1-pro-preview gemini-3.7-flash gemini-3.8-flash", vendorModel{input: window, output: 65_536, efforts: threeEfforts}),
		family("gemini-4-argon gemini-4-carbon gemini-4-hydrogen", vendorModel{input: window, output: window, efforts: threeEfforts, traits: noPrefill}),
		family("gemini-4-neon", vendorModel{input: window, output: window, efforts: threeEfforts + " xhigh", traits: noPrefill}))
}

// openRouterModels take every effort, since OpenRouter maps it to the nearest, but not all can stop reasoning.
func openRouterModels() []vendorModel {
	return slices.Concat(
		family(`anthropic/claude-fable-5.2 anthropic/claude-opus-5.5 anthropic/claude-sonnet-5.5 openai/gpt-6.2-astra openai/gpt-6.2-sol openai/gpt-6.1-sol`,
			vendorModel{input: 1_000_000, output: 128_000, efforts: "minimal " + fiveEfforts, traits: thinksUnasked}),
		family("anthropic/claude-haiku-5.5 anthropic/claude-sonnet-5 openai/gpt-6-luna", vendorModel{input: 1_000_000, output: 128_000, efforts: everyEffort, traits: thinksUnasked}),
		family("google/gemini-4-argon google/gemini-3.8-flash", vendorModel{input: 1_048_576, output: 65_536, efforts: "minimal " + fiveEfforts, traits: thinksUnasked}),
		family("openai/gpt-4.1", vendorModel{input: 1_047_576, output: 32_768}))
}

// page is short whatever the size asked for, so that a client has to turn it.
func page(models []vendorModel, after, size string) (shown []vendorModel, more bool) {
	count := 8
	if asked, _ := strconv.Atoi(size); asked > 0 {
		count = min(count, asked)
	}
	models = models[slices.IndexFunc(models, func(m vendorModel) bool { return m.id == after })+1:]
	return models[:min(count, len(models))], len(models) > count
}
