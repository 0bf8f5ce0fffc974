version: "2"
run:
  allow-parallel-runners: true
  build-tags: [faults]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        runtime:
          files: ["${base-path}/runtime/**"]
          deny:
            - {pkg: gh-factory/skills, desc: &direction "imports go cmd, ghext and action, controller, skills, runtime"}
            - {pkg: gh-factory/controller, desc: *direction}
            - {pkg: gh-factory/ghext, desc: *direction}
            - {pkg: gh-factory/action, desc: *direction}
        skills:
          files: ["${base-path}/skills/**"]
          deny:
            - {pkg: gh-factory/controller, desc: *direction}
            - {pkg: gh-factory/ghext, desc: *direction}
            - {pkg: gh-factory/action, desc: *direction}
        controller:
          files: ["${base-path}/controller/**"]
          deny:
            - {pkg: gh-factory/ghext, desc: *direction}
            - {pkg: gh-factory/action, desc: *direction}
        static-profile:
          files: ["${base-path}/skills/profile/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: &static "the profile only reads files"}
            - {pkg: net/http, desc: *static}
            - {pkg: gh-factory/runtime/process, desc: *static}
        github-token:
          files: ["$all", "!${base-path}/controller/internal/forge/**"]
          deny:
            - {pkg: github.com/google/go-github, desc: &token "only forge holds the GitHub token"}
            - {pkg: github.com/cli/go-gh/v2/pkg/auth, desc: *token}
            - {pkg: github.com/cli/go-gh/v2/pkg/api, desc: *token}
        copilot-sdk:
          files: ["$all", "!${base-path}/runtime/copilot/**", "!${base-path}/cmd/bench/**"]
          deny:
            - {pkg: github.com/github/copilot-sdk, desc: "SDK types stay inside runtime/copilot"}
        acp-and-mcp:
          files: ["$all", "!${base-path}/runtime/acp/**"]
          deny:
            - {pkg: github.com/coder/acp-go-sdk, desc: &protocols "ACP and MCP types stay inside runtime/acp"}
            - {pkg: github.com/modelcontextprotocol/go-sdk, desc: *protocols}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gh-factory]
