repository: {instructions: true, env_passthrough: []}
risk: {auto_approve: R1}
timeouts: {agent: 30m, idle: 10m, command: 15m, install: 15m}
budget: {max_usd: 10, max_tokens: 20000000, max_minutes: 120}
polish: {enabled: true, official_documentation_origins: [], practice_reference_urls: []}
proof: {required: false}
pull_request: {enabled: false, draft: true}
ci: {enabled: true}
sandbox:
  mode: auto
  network: false
  read_paths: []
  services: []
  copy: []
  install_env: []
  install_files: []
