package modeltest

import "slices"

// checkThinking follows the page "Preserved thinking". A block is bound to the system prompt, the set of tools and
// all that precedes it, and to the thinking block before it. So blocks may be removed from the start or the end of
// the history, but not from the middle. Cache breakpoints may move.
func (a *anthropicRequest) checkThinking(model vendorModel) *problem {
	var tools []string
	for _, tool := range a.Tools {
		tools = append(tools, digest([]any{tool.Name, tool.Description, tool.InputSchema}))
	}
	slices.Sort(tools)
	a.prefix = digest([]any{a.System.text(), tools})
	drop := a.Thinking.BlockBinding != nil && a.Thinking.BlockBinding.OnMismatch == "drop_block"
	for i, message := range a.Messages {
		for j, b := range message.Content {
			if b.Type != "thinking" {
				b.CacheControl = nil
				b.Text, b.Content = b.Text+b.Content.text(), nil
				a.prefix = digest([]any{a.prefix, message.Role, b})
				continue
			}
			switch facts := signed(b.Signature); {
			case len(facts) != 3:
				return invalid("messages.%d.content.%d: Invalid `signature` in `thinking` block", i, j)
			case facts[0] != digest(b.Thinking):
				return invalid("messages.%d.content.%d: `thinking` or `redacted_thinking` blocks cannot be modified.", i, j)
			case !model.has(boundThinking), facts[1] == a.prefix && (a.lastThinking == "" || facts[2] == a.lastThinking):
				a.lastThinking = digest(b.Signature)
			case !drop:
				return invalid("messages.%d.content.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "+
					"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\". "+
					"That setting requires the `%s` value in the `anthropic-beta` header.", i, j, bindingBeta)
			}
		}
	}
	return a.checkTurnStart()
}

// checkTurnStart follows the page "Extended thinking": with a budget, a turn that is under way starts with its thinking.
func (a *anthropicRequest) checkTurnStart() *problem {
	start := -1
	for i, message := range a.Messages {
		switch {
		case len(message.Content) == 0:
		case message.Role == "user" && message.Content[0].Type != "tool_result":
			start = -1
		case message.Role == "assistant" && start < 0:
			start = i
		}
	}
	if a.Thinking.Type == "enabled" && start >= 0 && a.Messages[start].Content[0].Type != "thinking" {
		return invalid("messages.%d.content.0.type: Expected `thinking` or `redacted_thinking`, but found `%s`.", start, a.Messages[start].Content[0].Type)
	}
	return nil
}
