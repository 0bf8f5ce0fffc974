# US dollars for a million tokens at the default context tier, from GitHub's "Models and pricing" page on PricesDate in prices.go.
# Gemini 4 Argon is left out, as its introductory price has ended and no other is published.
claude-fable-5: {input: 10, cached: 1, output: 50}
claude-fable-5.1: {input: 10, cached: 0.25, output: 50}
claude-fable-5.2: {input: 8, cached: 0.20, output: 40}
claude-haiku-4.5: {input: 1, cached: 0.10, output: 5}
claude-haiku-5.5: {input: 0.10, cached: 0.01, output: 0.50}
claude-opus-4.8: {input: 5, cached: 0.50, output: 25}
claude-opus-4.8-fast: {input: 10, cached: 1, output: 50}
claude-opus-5.5: {input: 4, cached: 0.20, output: 20}
claude-sonnet-4.6: {input: 3, cached: 0.30, output: 15}
claude-sonnet-5: {input: 2, cached: 0.20, output: 10}
claude-sonnet-5.5: {input: 2, cached: 0.10, output: 10}
gemini-3.8-flash: {input: 0.75, cached: 0.075, output: 3.75}
gemini-4-carbon: {input: 4, cached: 0.20, output: 20}
gemini-4-hydrogen: {input: 1.50, cached: 0.075, output: 7.50}
gemini-4-neon: {input: 3, cached: 0.15, output: 15}
gpt-5.3-codex: {input: 1.75, cached: 0.175, output: 14}
gpt-5.6-luna: {input: 0.20, cached: 0.02, output: 1.20}
gpt-5.6-sol: {input: 4, cached: 0.40, output: 20}
gpt-6-astra: {input: 10, cached: 1, output: 50}
gpt-6-luna: {input: 0.10, cached: 0.01, output: 0.50}
gpt-6-sol: {input: 2, cached: 0.20, output: 10}
gpt-6.1-sol: {input: 2, cached: 0.10, output: 10}
gpt-6.1-terra: {input: 1, cached: 0.05, output: 5}
gpt-6.2-astra: {input: 8, cached: 0.40, output: 40}
gpt-6.2-sol: {input: 2, cached: 0.10, output: 10}
grok-4.5: {input: 2, cached: 0.50, output: 6}
grok-4.6: {input: 2, cached: 0.50, output: 6}
grok-4.7: {input: 2, cached: 0.50, output: 6}
kimi-k3: {input: 3, cached: 0.30, output: 15}
mai-code-1.1-flash: {input: 0.20, cached: 0.02, output: 1.20}
mai-code-2: {input: 0.50, cached: 0.025, output: 2.50}
mai-code-2-flash: {input: 0.05, cached: 0.005, output: 0.25}

# Copilot has retired these. Stored runs and other providers still have them, so their last prices stay.
claude-opus-5: {input: 5, cached: 0.50, output: 25}
gpt-5.5: {input: 5, cached: 0.50, output: 30}
gpt-5.6-terra: {input: 2, cached: 0.20, output: 12}
