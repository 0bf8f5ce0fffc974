package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gh-factory/runtime/modeltest"
)

// The share of the plain agent's bytes that each route may send.
const (
	allowedFullRatio = 1.0
	allowedAutoRatio = 0.5
)

const (
	taskTitle = "page_count(25) gives 2, and should give 3"
	// Both sides take these turns to find the function and its test, to change them, and to run the test.
	findTurn = `together: {calls: [{grep: {pattern: page_count, output_mode: content}}, {glob: {pattern: "*.sh"}}]}`
	readTurn = `together: {calls: [{view: {path: "%[1]sshop.sh", view_range: [1195, 1210]}}, {view: {path: "%[1]stests/shop.sh", view_range: [295, 305]}}]}`
	editTurn = `together: {calls: [{edit: {path: "%[1]sshop.sh", old_str: "$1 / 10", new_str: "($1 + 9) / 10"}}, ` +
		`{edit: {path: "%[1]stests/shop.sh", old_str: "# pages", new_str: "test $(page_count 25) = 3"}}, {bash: {command: sh -e tests/shop.sh, description: Test}}]}`

	factoryTurns = `
triage:
  - ` + findTurn + `
  - ` + readTurn + `
  - submit: {decision: accept, kind: bug, complexity: L0, risk: R1, summary: page_count rounds down., files: ["shop.sh:1201-1203", "tests/shop.sh:295-305"]}
refiner: [submit: {problem: page_count rounds down., acceptance_criteria: [A partial page counts., A full page counts once.]}]
planner: [submit: {summary: Round up., steps: [Add 9 before dividing.], scope: [shop.sh, tests/shop.sh], test_strategy: Add 25 items.}]
implementer:
  - ` + editTurn + `
  - submit: {outcome: changed, title: Count a partial page, summary: page_count rounds up.}
tester:
  - together: {calls: [{create: {path: tests/shop.sh, file_text: ". ./shop.sh; test $(page_count 1) = 1"}}, {submit: {passed: true, tests: [tests/shop.sh]}}]}
`
	plainTurns = "implementer:\n  - " + findTurn + "\n  - " + readTurn + "\n  - " + editTurn + "\n  - say: {text: Done.}"
)

// largeShop has a long source file, a long test file, and a check that fails with 400 lines.
func largeShop() map[string]string {
	var code, tests strings.Builder
	for i := range 600 {
		if i == 300 {
			code.WriteString("page_count() {\n\techo $(($1 / 10))\n}\n")
			tests.WriteString("test $(page_count 20) = 2\n# pages\n")
		}
		fmt.Fprintf(&code, "# Gives the price of article %[1]d.\nprice_%[1]d() {\n\techo %[1]d\n}\n", i)
		fmt.Fprintf(&tests, "price_%d >/dev/null\n", i)
	}
	return map[string]string{
		"repo/shop.sh": code.String(), "repo/tests/shop.sh": ". ./shop.sh\n" + tests.String(),
		"repo/lint.sh": `seq -f 'README.md:%g:1: error: this line breaks a rule that the project has never kept' 400; exit 1`,
		"task.yaml":    "repository: {commands: {verify: [sh lint.sh, 'cat tests/* | sh -e']}}\n",
	}
}

// measureTask compares all that a whole run sends, on each route, with what one plain agent does for the same fix.
func measureTask(ctx context.Context, r *rig) error {
	if err := r.commit(ctx, largeShop()); err != nil {
		return err
	}
	sent := map[string]int{}
	for _, route := range []string{"full", "auto"} {
		requests, err := r.hear(fmt.Sprintf(factoryTurns, ""), func() error {
			state, err := r.output(ctx, r.factory, "run", "--runtime", "copilot", "--title", taskTitle, "--route", route, "--config", "../task.yaml", "--jq", `.state + " " + .proof.status`)
			if err == nil && string(state) != "done proven\n" {
				err = fmt.Errorf("the run is %s", state)
			}
			return err
		})
		if sent[route] = printBytes(route, requests); err != nil {
			return err
		}
	}
	requests, err := r.hear(fmt.Sprintf(plainTurns, r.dir+"/repo/"), func() error {
		_, err := r.output(ctx, r.copilot, "-p", "You are the implementer in gh-factory. "+taskTitle, "--silent", "--disable-builtin-mcps", "--allow-all-tools", "--model", "plain")
		return err
	})
	_, unfixed := r.output(ctx, "sh", "-ec", ". ./shop.sh; test $(page_count 25) = 3")
	if err := cmp.Or(err, unfixed); err != nil {
		return err
	}
	plain := float64(printBytes("copilot -p", requests))
	return errors.Join(reportRatio(os.Stdout, float64(sent["full"])/plain, allowedFullRatio), reportRatio(os.Stdout, float64(sent["auto"])/plain, allowedAutoRatio))
}

func printBytes(name string, requests []modeltest.Request) (total int) {
	for _, request := range requests {
		total += len(request.Body)
	}
	fmt.Printf("%-26s %d bytes in %d requests\n", name, total, len(requests))
	return total
}
