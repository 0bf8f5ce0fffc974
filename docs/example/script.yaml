# The tool calls that `make demo` replays in place of a model's. The format is in ../reference/scripts.md.
triage:
  - grep: {pattern: func Count}
  - submit:
      decision: accept
      kind: bug
      complexity: L0
      risk: R1
      needs_research: false
      summary: Count rounds down, which drops a partly filled page.
refiner:
  - view: {path: pager.go}
  - submit:
      problem: Count leaves out the last page unless it is full.
      acceptance_criteria:
        - Count(25, 10) is 3.
        - Full pages and an empty list are counted as before.
planner:
  - view: {path: pager_test.go}
  - submit:
      summary: Count the partly filled page.
      steps: [Add a case for a partly filled page., Make Count include that page.]
      scope: [pager.go, pager_test.go]
      test_strategy: The new case fails before the fix and passes after it.
implementer:
  # The first attempt is wrong: it also adds a page when the last one is full.
  - - edit: {path: pager_test.go, old_str: "{20, 10, 2},", new_str: "{20, 10, 2},\n\t\t{25, 10, 3},"}
    - edit: {path: pager.go, old_str: "items / size", new_str: "items/size + 1"}
    - submit: {outcome: changed, title: Count the last page, summary: Add a page for the remaining items.}
  # The repair, after `go test` has failed.
  - - edit: {path: pager.go, old_str: "items/size + 1", new_str: "(items + size - 1) / size"}
    - bash: {command: go test ./..., description: Run the tests}
    - submit:
        outcome: changed
        title: Count a partly filled last page
        summary: Count rounded down, which hid the last items. It now rounds up.
tester:
  - view: {path: pager_test.go}
  - submit: {passed: true}
reviewer:
  - view: {path: pager.go}
  - submit: {approved: true, summary: "Count rounds up, and a test covers the reported case."}
