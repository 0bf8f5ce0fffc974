# Label an issue `factory`, or press "Run workflow", to get a pull request.
name: gh-factory

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  workflow_run:
    workflows: ["CI"]
    types: [completed]
    branches: ["factory/**"]
  workflow_dispatch:
    inputs:
      issue:
        description: An issue's number
      title:
        description: Or a task's title
      description:
        description: and its description
      task:
        description: Or a stopped task's name, with a /factory command as the description

permissions: {}

env:
  FACTORY_RUNTIME: copilot
  # Settings that .github/factory.yaml may not hold, such as sandbox and provider, as YAML.
  FACTORY_SETTINGS: ""

jobs:
  # Checks who asked, and claims the task. It has no concurrency group, so that /factory cancel never queues.
  admit:
    if: >-
      github.event_name == 'workflow_dispatch' || github.event_name == 'workflow_run' ||
      github.event.label.name == 'factory' || contains(github.event.comment.body, '/factory') ||
      (github.event.review.state == 'changes_requested' && startsWith(github.event.pull_request.head.ref, 'factory/'))
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      actions: write # to cancel a run, and to fetch one that stopped
      checks: read
      contents: write # the task's ledger
      issues: write
      pull-requests: write
      statuses: read
    outputs:
      admitted: ${{ steps.factory.outputs.admitted }}
      task: ${{ steps.factory.outputs.task }}
      run-id: ${{ steps.factory.outputs.run-id }}
      base-sha: ${{ steps.factory.outputs.base-sha }}
      digest: ${{ steps.factory.outputs.digest }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - id: factory
        uses: acme/gh-factory@main
        with:
          phase: admit
          label: factory
          pr: true
          runtime: ${{ env.FACTORY_RUNTIME }}
          settings: ${{ env.FACTORY_SETTINGS }}

  # Runs the agents and your checks. Its token can only read.
  build:
    needs: admit
    if: needs.admit.outputs.admitted == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 140
    concurrency: gh-factory-build-${{ needs.admit.outputs.task }}
    permissions:
      contents: read
    outputs:
      digest: ${{ steps.factory.outputs.digest }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.admit.outputs.base-sha }}
          persist-credentials: false
      - id: factory
        uses: acme/gh-factory@main
        with:
          phase: build
          run-id: ${{ needs.admit.outputs.run-id }}
          admit-digest: ${{ needs.admit.outputs.digest }}
          runtime: ${{ env.FACTORY_RUNTIME }}
          settings: ${{ env.FACTORY_SETTINGS }}
          copilot-token: ${{ secrets.COPILOT_GITHUB_TOKEN }}

  # Opens the pull request, or says why not. It runs no model and none of your code.
  publish:
    needs: [admit, build]
    if: always() && needs.admit.outputs.admitted == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    concurrency: gh-factory-publish-${{ needs.admit.outputs.task }}
    permissions:
      actions: write # to start the next run, when CI needs a repair
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.admit.outputs.base-sha }}
          persist-credentials: false
      - uses: acme/gh-factory@main
        with:
          phase: publish
          run-id: ${{ needs.admit.outputs.run-id }}
          admit-digest: ${{ needs.admit.outputs.digest }}
          build-digest: ${{ needs.build.outputs.digest }}
          settings: ${{ env.FACTORY_SETTINGS }}
