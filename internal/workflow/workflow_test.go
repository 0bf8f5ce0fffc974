package workflow_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gh-factory/internal/workflow"
)

// read gives a line for each step: its folder, its script or action, and what stands in its way.
func read(files map[string]string) (lines []string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, workflow.Folder) })
	jobs, lines := workflow.Jobs(names, func(file string) string { return files[file] })
	for _, job := range slices.DeleteFunc(jobs, func(job workflow.Job) bool { return job.OtherLeg }) {
		for _, step := range job.Steps {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("%s: %s%s (%s%s", step.Dir, step.Run, step.Uses, job.Obstacle, step.Obstacle), " ("))
		}
	}
	return lines
}

const ci = workflow.Folder + "/ci.yml"

func TestOneLinuxLegIsTaken(t *testing.T) {
	for matrix, want := range map[string]string{
		"{os: [windows-latest, ubuntu-latest], v: [nightly, 1, 2]}":                                     ".: ubuntu-latest 1",
		"{os: [ubuntu-latest], v: [1, 2], exclude: [{v: 1}]}":                                           ".: ubuntu-latest 2",
		"{os: [ubuntu-latest], v: [1, 2], include: [{v: 2, lint: true}]}":                               ".: ubuntu-latest 2|.: lint",
		"{os: [macos-15], v: [1], include: [{os: ubuntu-24.04, v: 3}]}":                                 ".: ubuntu-24.04 3",
		"{include: [{os: windows-2025, v: 1}, {os: ubuntu-24.04-arm, v: 2}, {os: ubuntu-24.04, v: 3}]}": ".: ubuntu-24.04 3",
		"{os: [macos-15], v: [1]}": ".: macos-15 1 (it does not run on Linux",
		"{os: [ubuntu-latest], v: '${{ fromJSON(needs.versions.outputs.all) }}', exclude: [{os: other, v: something}]}": ".: ubuntu-latest " + workflow.Unknown,
	} {
		got := read(map[string]string{ci: "on: pull_request\njobs:\n  test:\n    runs-on: ${{ matrix.os }}\n    strategy: {matrix: " + matrix + "}\n" +
			"    steps:\n      - run: ${{ matrix.os }} ${{ matrix.v }}\n      - {run: lint, if: matrix.lint}\n"})
		if strings.Join(got, "|") != want {
			t.Errorf("%s gives %q, want %s", matrix, got, want)
		}
	}
}

func TestAStepCountsIfAPullRequestWouldRunIt(t *testing.T) {
	for condition, want := range map[string]bool{
		"github.event_name == 'push'": false, "github.event_name != 'push' && runner.os == 'linux'": true, "startsWith(github.ref, 'refs/tags/')": false,
		"failure()": false, "${{ !cancelled() }}": true, "needs.changes.outputs.code == 'true'": true, "needs.a.outputs.b && false": false,
		"contains(github.event.pull_request.labels.*.name, 'slow')": false, `contains(fromJSON('["push", "pull_request"]'), github.event_name)`: true,
		"env.MODE == 'Full'": true, "format('{0}-x', env.MODE) == 'other-x'": false, "10 > 9": true, "github.event.pull_request.draft": false,
	} {
		got := read(map[string]string{ci: fmt.Sprintf("on: [pull_request]\nenv: {MODE: full}\njobs: {a: {runs-on: ubuntu-latest, steps: [{run: x, if: %q}]}}", condition)})
		if (len(got) == 1) != want {
			t.Errorf("under %s, the steps are %q", condition, got)
		}
	}
}

func TestLocalActionsAndWorkflowsAreFollowed(t *testing.T) {
	got := read(map[string]string{
		ci: `on: {pull_request: {types: [opened]}}
jobs:
  called: {uses: ./.github/workflows/called.yml, with: {dir: api}}
  remote: {uses: octo/shared/.github/workflows/x.yml@v1}
  elsewhere:
    runs-on: ubuntu-latest
    defaults: {run: {working-directory: repo/web}}
    steps:
      - {uses: actions/checkout@v4, with: {path: repo}}
      - &check {run: check, a-newer-key: true}
      - *check
      - {run: e2e, env: {KEY: "${{ secrets.KEY }}"}}
      - {run: rate, env: {GH_TOKEN: "${{ secrets.GITHUB_TOKEN }}"}}
      - {run: flaky, continue-on-error: true}`,
		workflow.Folder + "/called.yml": `on: {workflow_call: {inputs: {dir: {type: string}, flag: {type: string, default: -v}}}}
jobs: {a: {runs-on: ubuntu-latest, steps: [{uses: ./.github/test, with: {Where: "${{ inputs.dir }}"}}, {run: "lint ${{ inputs.flag }}"}]}}`,
		".github/test/action.yml": `inputs: {where: {}, race: {default: -race}}
runs: {using: composite, steps: [{run: "test ${{ inputs.race }}", shell: bash, working-directory: "${{ inputs.where }}"}]}`,
		workflow.Folder + "/nightly.yml":  "on: {push: {branches: [main]}}\njobs: {a: {runs-on: x, steps: [{run: nightly}]}}",
		workflow.Folder + "/labelled.yml": "on: {pull_request: {types: [labeled]}}\njobs: {a: {runs-on: x, steps: [{run: labelled}]}}",
	})
	want := []string{
		"api: test -race", ".: lint -v", ": octo/shared/.github/workflows/x.yml@v1 (it is defined outside this repository", ".: actions/checkout@v4",
		"web: check", "web: check", "web: e2e (it needs a secret", "web: rate", "web: flaky (CI lets it fail",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func FuzzJobs(f *testing.F) {
	f.Add("on: push\njobs: {a: {strategy: {matrix: {x: [1], include: [{y: {z: 2}}]}}, if: 'matrix.y.z >= 2', steps: [{run: '${{ format(matrix.x) }}'}, {uses: ./}]}}")
	f.Add("on: push\njobs: {a: {uses: ./" + ci + "}}")
	f.Add("a: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]string{ci: text, "action.yml": text}
		if first, again := read(files), read(files); len(first) != len(again) {
			t.Errorf("got %q, and then %q", first, again)
		}
	})
}

func TestJobsOnOneLineKeepTheirOrder(t *testing.T) {
	const text = "on: push\njobs: {c: {runs-on: x}, a: {runs-on: x}, d: {runs-on: x}, b: {runs-on: x}}"
	for range 20 { // The parser keeps them in a map.
		jobs, _ := workflow.Jobs([]string{"ci.yml"}, func(string) string { return text })
		var order string
		for _, job := range jobs {
			order += job.Name
		}
		if order != "c a d b " {
			t.Fatalf("got %q", order)
		}
	}
}
