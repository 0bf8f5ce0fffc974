# default.yaml says how to read this.
models:
  triage: {lines: [gpt-luna, claude-haiku, mai-code-flash, gemini-flash], reasoning: medium, model: gpt-5.6-luna}
  refiner: {lines: [gpt-terra, gemini-flash, claude-sonnet], reasoning: high, model: gpt-5.6-terra}
  researcher: {lines: [gemini-flash, gpt-terra, mai-code, claude-sonnet], reasoning: medium, model: gemini-3.8-flash}
  planner: {lines: [gpt-terra, gemini-flash, claude-sonnet], reasoning: high, model: gpt-5.6-terra}
  tester: {lines: [gemini-flash, gpt-terra, mai-code, claude-sonnet], reasoning: high, model: gemini-3.8-flash}
  reviewer: {lines: [gpt-sol, gpt-terra, gpt-codex, claude-opus, claude-sonnet, gemini-carbon, gemini-hydrogen], reasoning: high, model: gpt-5.6-sol}
  workers:
    L0: {lines: [mai-code-flash, claude-haiku, gpt-luna, gemini-flash], reasoning: medium, model: mai-code-1.1-flash}
    L1: {lines: [gemini-flash, mai-code, claude-haiku, gpt-luna], reasoning: high, model: gemini-3.8-flash}
    L2: {lines: [gemini-flash, mai-code, claude-haiku, gpt-luna], reasoning: high, model: gemini-3.8-flash}
    L3: {lines: [gemini-flash, mai-code, claude-haiku, gpt-luna], reasoning: high, model: gemini-3.8-flash}
