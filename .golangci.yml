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
        # The layers of docs/architecture.md. Each rule names the packages that may import a layer: its own, and those above.
        layer-1:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{stop,taskfile,budget,pipeline,target,runlog,runtimes,patches,uploads,checks,ledger,conversation,stage,preflight,polish,project,publish,engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/stop$, desc: &layers "a package imports only its own layer and those beneath it"}
            - {pkg: gh-factory/controller/internal/taskfile$, desc: *layers}
            - {pkg: gh-factory/controller/internal/budget$, desc: *layers}
            - {pkg: gh-factory/controller/internal/pipeline$, desc: *layers}
        layer-2:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{target,runlog,runtimes,patches,uploads,checks,ledger,conversation,stage,preflight,polish,project,publish,engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/target$, desc: *layers}
            - {pkg: gh-factory/controller/internal/runlog$, desc: *layers}
            - {pkg: gh-factory/controller/internal/runtimes$, desc: *layers}
            - {pkg: gh-factory/controller/internal/patches$, desc: *layers}
            - {pkg: gh-factory/controller/internal/uploads$, desc: *layers}
        layer-3:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{checks,ledger,conversation,stage,preflight,polish,project,publish,engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/checks$, desc: *layers}
            - {pkg: gh-factory/controller/internal/ledger$, desc: *layers}
        layer-4:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{conversation,stage,preflight,polish,project,publish,engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/conversation$, desc: *layers}
            - {pkg: gh-factory/controller/internal/stage$, desc: *layers}
            - {pkg: gh-factory/controller/internal/preflight$, desc: *layers}
        layer-5:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{polish,project,publish,engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/polish$, desc: *layers}
            - {pkg: gh-factory/controller/internal/project$, desc: *layers}
            - {pkg: gh-factory/controller/internal/publish$, desc: *layers}
        layer-6:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{engine,verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/engine$, desc: *layers}
        layer-7:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{verify,ask,doctor,eval,trigger,actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/verify$, desc: *layers}
            - {pkg: gh-factory/controller/internal/ask$, desc: *layers}
            - {pkg: gh-factory/controller/internal/doctor$, desc: *layers}
            - {pkg: gh-factory/controller/internal/eval$, desc: *layers}
            - {pkg: gh-factory/controller/internal/trigger$, desc: *layers}
        layer-8:
          files: ["${base-path}/controller/*/**", "!${base-path}/controller/internal/{actionsjob,backlog}/**", "!$test"]
          deny:
            - {pkg: gh-factory/controller/internal/actionsjob$, desc: *layers}
            - {pkg: gh-factory/controller/internal/backlog$, desc: *layers}
        transitions:
          files: ["${base-path}/controller/internal/pipeline/**", "!$test"]
          deny:
            - {pkg: os, desc: &pure "a transition does no I/O"}
            - {pkg: io, desc: *pure}
            - {pkg: net, desc: *pure}
            - {pkg: context, desc: *pure}
            - {pkg: gh-factory/runtime, desc: *pure}
            - {pkg: gh-factory/controller/internal/workspace, desc: *pure}
            - {pkg: gh-factory/controller/internal/forge, desc: *pure}
        stages:
          files: ["${base-path}/controller/internal/stage/**", "!$test"]
          deny:
            - {pkg: gh-factory/runtime/sandbox, desc: &seams "a stage takes small interfaces, so that it can be tested without git, a sandbox or a model"}
            - {pkg: gh-factory/controller/internal/workspace, desc: *seams}
            - {pkg: gh-factory/controller/internal/checks, desc: *seams}
            - {pkg: gh-factory/controller/internal/conversation, desc: *seams}
        static-profile:
          files: ["${base-path}/skills/profile/**", "${base-path}/internal/ecosystem/**", "${base-path}/internal/workflow/**", "!$test"]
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
        vendor-sdks:
          files: ["$all", "!${base-path}/runtime/api/**"]
          deny:
            - {pkg: github.com/anthropics, desc: &vendors "vendors' types stay inside runtime/api, and their stand-ins are not built from them"}
            - {pkg: github.com/openai, desc: *vendors}
            - {pkg: google.golang.org/genai, desc: *vendors}
        acp-and-mcp:
          files: ["$all", "!${base-path}/runtime/acp/**", "!${base-path}/runtime/mcptools/**"]
          deny:
            - {pkg: github.com/coder/acp-go-sdk, desc: &protocols "ACP and MCP types stay inside runtime/acp and runtime/mcptools"}
            - {pkg: github.com/modelcontextprotocol/go-sdk, desc: *protocols}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gh-factory]
