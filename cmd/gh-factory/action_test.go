package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/runtime/testenv"
)

// aimAtWidgets makes one of GitHub's example events a maintainer's, about issue 1 or pull request 2 of the stand-in.
const aimAtWidgets = `.sender = {login: "maintainer", type: "User"} | .repository.full_name = "acme/widgets" | .repository.default_branch = "main"
	| if .issue then .issue.number = 1 | del(.issue.pull_request) end
	| if .label then .label.name = "factory" end
	| if .comment then .comment.id = $run end
	| if .review then .review.id = $run | .pull_request.number = 2 | .pull_request.head.repo.full_name = "acme/widgets" end
	| if .workflow_run then .workflow_run.id = $run | .workflow_run.head_repository.full_name = "acme/widgets" end`

// event starts a new workflow run. The one before it has then ended, unless the script says otherwise.
func event(ts *testscript.TestScript, args []string) {
	w := worldOf(ts)
	name, action, _ := strings.Cut(args[0], ":")
	type kind struct {
		Name     string
		Examples []map[string]any
	}
	var kinds []kind
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(testenv.GitHubEvents(w.t))), &kinds))
	examples := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.Name == name })].Examples
	example := examples[slices.IndexFunc(examples, func(e map[string]any) bool { return action == "" || e["action"] == action })]

	query, err := gojq.Parse(strings.Join(append([]string{aimAtWidgets}, args[1:]...), " | "))
	ts.Check(err)
	environ := environment(ts)
	code, err := gojq.Compile(query, gojq.WithVariables([]string{"$run"}), gojq.WithEnvironLoader(func() []string { return environ }))
	ts.Check(err)
	w.github.SetWorkflowRun(w.workflowRun, "success")
	w.workflowRun++
	w.github.SetWorkflowRun(w.workflowRun, "")
	changed, _ := code.Run(example, int(w.workflowRun)).Next()
	if err, failed := changed.(error); failed {
		ts.Check(err)
	}
	payload, err := json.Marshal(changed)
	ts.Check(err)
	path := filepath.Join(ts.Getenv("WORK"), "event.json")
	ts.Check(os.WriteFile(path, payload, 0o666))
	for name, value := range map[string]string{
		"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": path, "GITHUB_RUN_ID": strconv.FormatInt(w.workflowRun, 10), "GITHUB_RUN_ATTEMPT": "1",
	} {
		ts.Setenv(name, value)
	}
}

// job does for the binary what action.yml does, on a runner of its own.
func job(ts *testscript.TestScript, args []string) {
	jobStart(ts, args[:1])
	jobFinish(ts, args)
}

func jobStart(ts *testscript.TestScript, args []string) {
	phase, temp := args[0], worldOf(ts).t.TempDir()
	ts.Setenv("RUNNER_TEMP", temp)
	for _, earlier := range []string{"admit", "build"} {
		artifact := filepath.Join(ts.Getenv("ARTIFACTS"), ts.Getenv("GITHUB_RUN_ID"), "gh-factory-"+ts.Getenv("INPUT_RUN_ID")+"-"+earlier)
		if _, err := os.Stat(artifact); err == nil && (phase == "build" || phase == "publish") {
			ts.Check(os.CopyFS(filepath.Join(temp, "gh-factory", "uploads", earlier), os.DirFS(artifact)))
		}
	}
	start(ts, []string{
		"job", "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=acme/widgets", "GITHUB_WORKSPACE=" + ts.MkAbs("."), "INPUT_PHASE=" + phase,
		"GITHUB_OUTPUT=" + temp + "/outputs", "GITHUB_STEP_SUMMARY=" + temp + "/summary.md", "gh-factory", "action",
	})
}

func jobFinish(ts *testscript.TestScript, args []string) {
	finish(ts, []string{"job", args[1]})
	outputs := readOutputs(ts.ReadFile(ts.Getenv("RUNNER_TEMP") + "/outputs"))
	for _, name := range strings.Fields("state reason run-id run-dir base-sha pull-request-url cost-usd cost-computed tokens admitted task needs-agents proof conclusive concerns") {
		ts.Setenv("OUT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")), outputs[name])
	}
	if artifact := outputs["artifact"]; artifact != "" {
		folder := filepath.Join(ts.Getenv("ARTIFACTS"), ts.Getenv("GITHUB_RUN_ID"), artifact)
		ts.Check(os.RemoveAll(folder))
		ts.Check(os.CopyFS(folder, os.DirFS(filepath.Dir(outputs["upload"]))))
		ts.Setenv("UPLOAD", filepath.Join(folder, "run.zip"))
	}
	switch args[0] {
	case "admit":
		ts.Setenv("INPUT_RUN_ID", outputs["run-id"])
		ts.Setenv("INPUT_ADMIT_DIGEST", outputs["digest"])
		ts.Setenv("INPUT_BUILD_DIGEST", "")
	case "build":
		ts.Setenv("INPUT_BUILD_DIGEST", outputs["digest"])
	}
}

// readOutputs reads the file as the runner does.
func readOutputs(file string) map[string]string {
	outputs := map[string]string{}
	for file != "" {
		header, rest, _ := strings.Cut(file, "\n")
		name, delimiter, _ := strings.Cut(header, "<<")
		outputs[name], file, _ = strings.Cut(rest, "\n"+delimiter+"\n")
	}
	return outputs
}

// workflow runs the three jobs, and asserts the state that the last one ends in.
func workflow(ts *testscript.TestScript, args []string) {
	status := "0"
	if args[0] == "failed" {
		status = "1"
	}
	job(ts, []string{"admit", "0"})
	output(ts, []string{"admitted", "^true$"})
	job(ts, []string{"build", status})
	job(ts, []string{"publish", status})
	output(ts, []string{"state", "^" + args[0] + "$"})
}

func ignored(ts *testscript.TestScript, args []string) {
	job(ts, []string{"admit", "0"})
	output(ts, []string{"state", "^ignored$"})
	output(ts, []string{"admitted", "^false$"})
	output(ts, []string{"reason", args[0]})
}

func output(ts *testscript.TestScript, args []string) {
	if value := ts.Getenv("OUT_" + strings.ToUpper(strings.ReplaceAll(args[0], "-", "_"))); !regexp.MustCompile(args[1]).MatchString(value) {
		ts.Fatalf("the output %s is %q, which does not match %s", args[0], value, args[1])
	}
}

// workflowCommands prints the lines of a log that a runner would act on.
func workflowCommands(ts *testscript.TestScript, args []string) {
	resume := ""
	for _, line := range regexp.MustCompile(`\r\n|\r|\n`).Split(ts.ReadFile(args[0]), -1) {
		token, stops := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##["):
			_, _ = ts.Stdout().Write([]byte(line + "\n"))
		}
	}
	if resume != "" {
		ts.Fatalf("the log leaves commands stopped")
	}
}
