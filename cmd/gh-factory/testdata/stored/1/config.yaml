models:
  reviewer: {model: o4, reasoning: low, context: long_context, family: gpt}
provider: {type: azure, base_url: "https://models.example/v1", api_key_env: MODELS_KEY}
acp: {args: [--stream=off]}
repository:
  commands:
    install: []
    verify:
      - |
        make lint
        make test
  instructions: false
  env_passthrough: [TZ]
sandbox: {mode: landlock, network: true, read_paths: [/opt], services: [5432, "localhost:6379"], copy: [.env], install_env: [NPM_TOKEN], install_files: [~/.npmrc]}
route: auto
tools: {enabled: [view, bash], disabled: BASH, codeact: off}
prices: {mine: {input: 2, output: 3}}
risk: {auto_approve: R2}
timeouts: {agent: 1h30m, idle: 90s, command: 1h, install: 20m, github: 1m}
budget: {max_usd: 2.5, max_tokens: 1_000_000, max_minutes: 0.5, max_attempts: 9}
polish: {enabled: false, official_documentation_origins: ["https://docs.example"], practice_reference_urls: []}
proof: {required: true, test_files: ["spec/**"], reports: ./out/*.xml}
pull_request: {enabled: false, draft: false, labels: [good first issue], reviewers: acme/core, sign_commits: true, ready_when_green: true}
ci: {enabled: false, timeout: 2h, start_timeout: 5s, poll_interval: 1s}
