# US dollars for a million tokens, at second hand, on PricesDate in prices.go.
claude-opus-5: {input: 5, cached: 0.50, output: 25}
claude-sonnet-5: {input: 2, cached: 0.20, output: 10}
gemini-3.8-flash: {input: 0.75, cached: 0.075, output: 3.75}
gpt-5.5: {input: 5, cached: 0.50, output: 30}
gpt-5.6-luna: {input: 0.20, cached: 0.02, output: 1.20}
gpt-5.6-sol: {input: 4, cached: 0.40, output: 20}
gpt-5.6-terra: {input: 2, cached: 0.20, output: 12}
gpt-6-astra: {input: 10, cached: 1, output: 50}
mai-code-1.1-flash: {input: 0.20, cached: 0.02, output: 1.20}
