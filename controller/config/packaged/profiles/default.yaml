# A role gets the account's newest model of the first line that it has. "model" serves only the user's own
# provider, which has no list. Those names never change, as gateways are set up for them and stored runs are read by them.
models:
  triage: {lines: [gpt-terra, claude-sonnet, gemini-flash, gpt-sol], reasoning: medium, model: gpt-5.6-terra}
  refiner: {lines: [gpt-sol, claude-sonnet, gpt-terra, gemini-hydrogen], reasoning: high, model: gpt-5.5}
  researcher: {lines: [claude-opus, gpt-sol, gemini-carbon, claude-sonnet, gpt-terra], reasoning: high, model: claude-opus-5}
  planner: {lines: [claude-opus, gpt-sol, gemini-carbon, claude-sonnet, gpt-terra], reasoning: high, model: claude-opus-5}
  tester: {lines: [gemini-flash, gpt-terra, mai-code, claude-sonnet], reasoning: high, model: gemini-3.8-flash}
  reviewer: {lines: [gpt-sol, gpt-terra, gpt-codex, claude-opus, claude-sonnet, gemini-carbon, gemini-hydrogen], reasoning: high, model: gpt-5.6-sol}
  workers:
    L0: {lines: [mai-code-flash, claude-haiku, gpt-luna, gemini-flash], reasoning: medium, model: mai-code-1.1-flash}
    L1: {lines: [gemini-flash, mai-code, claude-haiku, gpt-luna], reasoning: high, model: gemini-3.8-flash}
    L2: {lines: [claude-sonnet, gemini-hydrogen, gpt-terra, grok, gemini-flash], reasoning: high, model: claude-sonnet-5}
    L3: {lines: [claude-opus, gpt-sol, gemini-carbon, claude-sonnet, gemini-hydrogen, gpt-terra], reasoning: high, model: claude-opus-5}
