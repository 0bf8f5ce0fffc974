name: gh-factory
description: Turn an issue into a checked, reviewed pull request. `gh factory init` writes the workflow.
branding: {icon: git-pull-request, color: purple}

inputs:
  phase:
    description: This job's part of the run. admit, build or publish; or all, for one job. verify checks the proof of any pull request. warm saves the cache that the others start from.
    default: all
  runtime:
    description: copilot, acp, api, or fake, a rehearsal in which no model runs.
    default: fake
  model-profile:
    description: default, economy or security.
  config:
    description: The path of the repository's config on the base commit, when it is not .github/factory.yaml.
  settings:
    description: The operator's settings, as YAML. They override the repository's.
  overlay:
    description: For build, the path on the runner of a repository-skill-overlay.yaml, with house rules for the polish pass.
  label:
    description: The label that starts a run.
    default: factory
  allowed-bots:
    description: The bots that may start a run, separated by commas.
  pr:
    description: true opens a pull request, and false leaves the patch in the artifact. By default, pull_request.enabled decides.
  max-usd:
    description: A cap on the whole task's cost, in dollars.
  max-tokens:
    description: A cap on the whole task's tokens.
  max-minutes:
    description: A cap on the whole task's minutes.
  max-attempts:
    description: A cap on the whole task's attempts.
  script:
    description: A file of tool calls for the fake runtime to replay.
  github-token:
    description: The token for GitHub. In build it needs only to read.
    default: ${{ github.token }}
  anthropic-api-key:
    description: Anthropic's key, for the runtime api. Only gh-factory's own step gets it.
  openai-api-key:
    description: OpenAI's key, for the runtime api. Only gh-factory's own step gets it.
  gemini-api-key:
    description: Gemini's key, for the runtime api. Only gh-factory's own step gets it.
  openrouter-api-key:
    description: OpenRouter's key, for the runtime api. Only gh-factory's own step gets it.
  copilot-token:
    description: The Copilot CLI's one credential, which may not be able to publish. In build, give the job's own token and the permission copilot-requests, or a personal token.
  kind:
    description: For verify, the kind of change. bug and feature need proof; refactor, docs and chore do not.
  allow-weakened:
    description: For verify, true lists weakened checks without failing for them.
  weakened-label:
    description: For verify, a label that accepts the pull request's weakened checks.
  untested-label:
    description: For verify, a label that says that the pull request needs no test.
  strict:
    description: For verify, true also fails for a concern, and for an inconclusive result.
  trust-dependencies:
    description: For verify, true gives the registry's credentials to an install that the pull request alters.
  run-id:
    description: For build and publish, admit's output run-id.
  admit-digest:
    description: For build and publish, admit's output digest.
  build-digest:
    description: For publish, build's output digest.

outputs:
  state:
    description: done, waiting, needs_human, failed or cancelled; or ignored, for an event that starts nothing.
    value: ${{ steps.run.outputs.state }}
  reason:
    description: Why. It may hold a model's words, so pass it to a script only through env.
    value: ${{ steps.run.outputs.reason }}
  run-id:
    description: The run's id.
    value: ${{ steps.run.outputs.run-id }}
  run-dir:
    description: The run's folder on this runner.
    value: ${{ steps.run.outputs.run-dir }}
  pull-request-url:
    description: The pull request, once there is one.
    value: ${{ steps.run.outputs.pull-request-url }}
  proof:
    description: proven, proven_by_build, unproven or not_applicable. It is empty until that is measured.
    value: ${{ steps.run.outputs.proof }}
  conclusive:
    description: For verify, false when tests did not run, or a red command could hide a failure.
    value: ${{ steps.run.outputs.conclusive }}
  concerns:
    description: For verify, the number of concerns.
    value: ${{ steps.run.outputs.concerns }}
  cost-usd:
    description: The value of the task's usage so far. It is empty when unknown.
    value: ${{ steps.run.outputs.cost-usd }}
  cost-computed:
    description: true when some of that cost is computed from tokens and prices.
    value: ${{ steps.run.outputs.cost-computed }}
  tokens:
    description: The task's tokens so far. It is empty when unknown.
    value: ${{ steps.run.outputs.tokens }}
  admitted:
    description: true when admit has left a run for build.
    value: ${{ steps.run.outputs.admitted }}
  task:
    description: The task's name, for a concurrency group.
    value: ${{ steps.run.outputs.task }}
  base-sha:
    description: The commit that the run stands on.
    value: ${{ steps.run.outputs.base-sha }}
  digest:
    description: The digest of the run as this job uploaded it.
    value: ${{ steps.run.outputs.digest }}

runs:
  using: composite
  steps:
    - id: binary
      name: Download gh-factory
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" binary
    - if: steps.binary.outputs.needs-go == 'true'
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with: {go-version: stable, cache: false}
    - name: Build gh-factory, unless it was downloaded
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" source

    - name: Get the sandbox working
      if: inputs.phase != 'admit' && inputs.phase != 'publish'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" sandbox
    - id: copilot
      name: Install the Copilot CLI
      if: inputs.phase != 'admit' && inputs.phase != 'publish' && inputs.phase != 'verify' && inputs.phase != 'warm' && inputs.runtime != 'fake' && inputs.runtime != 'api' && inputs.runtime != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" copilot

    - if: inputs.run-id != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: gh-factory-${{ inputs.run-id }}-admit
        path: ${{ runner.temp }}/gh-factory/uploads/admit
    # Without it, publish still has to tell the issue.
    - if: inputs.build-digest != ''
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: gh-factory-${{ inputs.run-id }}-build
        path: ${{ runner.temp }}/gh-factory/uploads/build

    # A job with a model or a change only restores. warm only saves, so its cache never outgrows one commit's needs.
    - if: inputs.phase != 'admit' && inputs.phase != 'publish' && inputs.phase != 'warm'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/gh-factory/data/cache/????????????????
        key: gh-factory-base-${{ runner.os }}-${{ runner.arch }}-
        restore-keys: gh-factory-base-${{ runner.os }}-${{ runner.arch }}-

    - id: run
      name: Run gh-factory
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.github-token }}
        COPILOT_CLI_PATH: ${{ steps.copilot.outputs.path }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key || env.OPENAI_API_KEY }}
        GEMINI_API_KEY: ${{ inputs.gemini-api-key || env.GEMINI_API_KEY }}
        OPENROUTER_API_KEY: ${{ inputs.openrouter-api-key || env.OPENROUTER_API_KEY }}
        INPUT_PHASE: ${{ inputs.phase }}
        INPUT_RUNTIME: ${{ inputs.runtime }}
        INPUT_MODEL_PROFILE: ${{ inputs.model-profile }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_OVERLAY: ${{ inputs.overlay }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_ALLOWED_BOTS: ${{ inputs.allowed-bots }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_MAX_USD: ${{ inputs.max-usd }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_MAX_MINUTES: ${{ inputs.max-minutes }}
        INPUT_MAX_ATTEMPTS: ${{ inputs.max-attempts }}
        INPUT_SCRIPT: ${{ inputs.script }}
        INPUT_COPILOT_TOKEN: ${{ inputs.copilot-token }}
        INPUT_KIND: ${{ inputs.kind }}
        INPUT_ALLOW_WEAKENED: ${{ inputs.allow-weakened }}
        INPUT_WEAKENED_LABEL: ${{ inputs.weakened-label }}
        INPUT_UNTESTED_LABEL: ${{ inputs.untested-label }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_TRUST_DEPENDENCIES: ${{ inputs.trust-dependencies }}
        INPUT_RUN_ID: ${{ inputs.run-id }}
        INPUT_ADMIT_DIGEST: ${{ inputs.admit-digest }}
        INPUT_BUILD_DIGEST: ${{ inputs.build-digest }}
      # With exec, the runner's signals reach gh-factory, which then saves the run.
      run: exec "$RUNNER_TEMP/gh-factory-tools/gh-factory" action

    - if: inputs.phase == 'warm' && steps.run.outputs.state == 'done'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/gh-factory/data/cache/????????????????
        key: gh-factory-base-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: always() && steps.run.outputs.artifact != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.run.outputs.upload }}
        overwrite: true
        compression-level: 0

    - name: Start the next workflow run
      if: steps.run.outputs.needs-agents == 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        GH_ENTERPRISE_TOKEN: ${{ github.token }}
        INPUT_TASK: ${{ steps.run.outputs.task }}
      run: exec "$RUNNER_TEMP/gh-factory-tools/gh-factory" action continue
