repository: {instructions: true, env_passthrough: []}
acp: {args: []}
route: full
tools: {enabled: [view, glob, grep, create, edit, bash, install, web_fetch, github_api, codeact], disabled: [], codeact: on}
risk: {auto_approve: R1}
timeouts: {agent: 30m, idle: 10m, command: 15m, install: 15m, github: 10m, mutation: 2m}
budget: {max_usd: 10, max_tokens: 20000000, max_minutes: 120, max_attempts: 6}
polish:
  enabled: true
  official_documentation_origins: [
    "https://go.dev", "https://pkg.go.dev",
    "https://docs.python.org", "https://docs.pytest.org", "https://docs.djangoproject.com", "https://flask.palletsprojects.com",
    "https://fastapi.tiangolo.com", "https://docs.pydantic.dev", "https://docs.sqlalchemy.org", "https://numpy.org", "https://pandas.pydata.org",
    "https://nodejs.org", "https://developer.mozilla.org", "https://www.typescriptlang.org", "https://jestjs.io", "https://vitest.dev",
    "https://react.dev", "https://vuejs.org", "https://nextjs.org", "https://expressjs.com",
    "https://doc.rust-lang.org", "https://docs.rs",
    "https://docs.oracle.com", "https://kotlinlang.org", "https://docs.junit.org", "https://docs.spring.io", "https://javadoc.io",
    "https://maven.apache.org", "https://docs.gradle.org",
  ]
  practice_reference_urls: []
proof: {required: false, test_files: [], reports: [], coverage_reports: []}
pull_request:
  enabled: false
  draft: true
  labels: []
  branch: "factory/{task}-v{version}"
  commit_message: "{title}\n\n{body}"
  reviewers: []
  sign_commits: false
  ready_when_green: false
  resolve_threads: false
ci: {enabled: true, timeout: 1h, start_timeout: 90s, poll_interval: 30s}
sandbox:
  mode: auto
  network: false
  read_paths: []
  services: []
  copy: []
  install_env: []
  install_files: []
  history: all
  cache_limit: 10GiB
  user_caches: true
