models:
  triage: {model: gpt-5.6-luna, reasoning: medium}
  refiner: {model: gpt-5.6-terra, reasoning: high}
  researcher: {model: gemini-3.8-flash, reasoning: medium}
  planner: {model: gpt-5.6-terra, reasoning: high}
  tester: {model: gemini-3.8-flash, reasoning: high}
  reviewer: {model: gpt-5.6-sol, reasoning: high}
  workers:
    L0: {model: mai-code-1.1-flash, reasoning: medium}
    L1: {model: gemini-3.8-flash, reasoning: high}
    L2: {model: gemini-3.8-flash, reasoning: high}
    L3: {model: gemini-3.8-flash, reasoning: high}
