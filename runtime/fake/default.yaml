triage:
  - submit:
      decision: accept
      kind: chore
      complexity: L1
      risk: R0
      needs_research: false
      summary: "Rehearsal: no model ran, so the task was accepted unread."
      questions: []
refiner:
  - submit:
      problem: "Rehearsal: no model ran, so a marker file stands in for the task."
      acceptance_criteria: [FACTORY_REHEARSAL.md exists and says that no model ran.]
      constraints: []
      assumptions: []
researcher:
  - submit:
      findings:
        - claim: This run is a rehearsal, in which no model ran.
          evidence: The runtime is fake.
      uncertainty: Nothing was researched.
planner:
  - submit:
      summary: "Rehearsal: no model ran, so the plan is to write a marker file."
      steps: [Write FACTORY_REHEARSAL.md.]
      scope: ["."]
      test_strategy: Run the repository's own checks.
      dependencies: []
implementer:
  - create:
      path: FACTORY_REHEARSAL.md
      file_text: |
        # Factory rehearsal 1

        The fake runtime of gh-factory wrote this file. No model ran, and the task is
        not done. Use `--runtime copilot` for real work. This file is safe to delete.
  - submit:
      outcome: changed
      title: Rehearse the factory pipeline
      summary: "Rehearsal: no model ran. The change is one marker file, FACTORY_REHEARSAL.md."
skill_researcher:
  - submit: {unavailable: "this is a rehearsal, in which no model runs"}
polisher:
  - submit: {outcome: no_change_needed, summary: "Rehearsal: no model ran, so nothing was polished."}
tester:
  - submit: {passed: true, findings: []}
reviewer:
  - submit: {approved: true, findings: [], dispositions: []}
project_planner:
  - submit:
      title: Rehearse a project
      summary: "Rehearsal: no model ran, so two tasks each write the same marker file."
      tasks:
        - {id: first, title: Rehearse a task, description: Write FACTORY_REHEARSAL.md.}
        - {id: second, title: Rehearse another beside it, description: Write FACTORY_REHEARSAL.md.}
explainer:
  - say: {text: "Rehearsal: no model ran, so there is no answer. Use --runtime copilot."}
