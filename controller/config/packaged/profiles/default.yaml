models:
  triage: {model: gpt-5.6-terra, reasoning: medium}
  refiner: {model: gpt-5.5, reasoning: high}
  researcher: {model: claude-opus-5, reasoning: high}
  planner: {model: claude-opus-5, reasoning: high}
  tester: {model: gemini-3.8-flash, reasoning: high}
  reviewer: {model: gpt-5.6-sol, reasoning: high}
  workers:
    L0: {model: mai-code-1.1-flash, reasoning: medium}
    L1: {model: gemini-3.8-flash, reasoning: high}
    L2: {model: claude-sonnet-5, reasoning: high}
    L3: {model: claude-opus-5, reasoning: high}
