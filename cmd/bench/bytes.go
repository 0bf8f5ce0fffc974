package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gh-factory/runtime/modeltest"
)

const (
	allowedRequestRatio = 0.5
	allowedCodeactRatio = 0.3
	services            = 32
	readsInTurn         = 8
)

// measureFirstRequest compares each read-only role's first request with that of `copilot -p`.
func measureFirstRequest(ctx context.Context, r *rig) error {
	ours, ourErr := r.hear(runScript, func() error { return r.run(ctx) })
	theirs, err := r.hear("triage: [say: {text: Done.}]", func() error { return r.prompt(ctx, "triage") })
	if err := cmp.Or(ourErr, err); err != nil {
		return err
	}
	largest := 0
	for _, request := range ours {
		if request.Role != "implementer" && request.Role != "tester" {
			fmt.Printf("%-26s %d bytes\n", request.Role, len(request.Body))
			largest = max(largest, len(request.Body))
		}
	}
	fmt.Printf("%-26s %d bytes\n", "copilot -p", len(theirs[0].Body))
	return reportRatio(os.Stdout, float64(largest)/float64(len(theirs[0].Body)), allowedRequestRatio)
}

const serviceFormat = `"""Talks to service %[1]d."""

import json

from .service%[2]d import handle as forward

TIMEOUT = %[3]d


def handle(request):
    """Checks a request, and passes it on."""
    body = json.loads(request.body)
    if "id" not in body:
        raise ValueError("a request needs an id")
    if body.get("dry_run"):
        return {"id": body["id"], "accepted": False}
    return forward(request, timeout=TIMEOUT)


def health(client):
    %[4]s
    response = client.get("/service%[1]d/health", timeout=TIMEOUT)
    return response.status == 200
`

// question is a program that reads every service, and what it must print.
type question struct{ code, answer string }

func questions() []question {
	const each = `files = {f.split("/")[1][:-3]: view(f) for f in glob("app/*.py")}` + "\n"
	return []question{
		{each + `print("slow:", sorted([n for n in files if int(re.search(r"TIMEOUT = (\d+)", files[n]).group(1)) > 39]))`, `slow: ["service30", "service31"]`},
		{each + `print("undocumented:", sorted([n for n in files if re.search(r"def .*:\n +[^ \"]", files[n])]))`, `undocumented: ["service0", "service16"]`},
		{each + `used = [m for n in files for m in re.findall(r"from \.(\w+) import", files[n])]` + "\n" +
			`print("never imported:", [n for n in files if n not in used])`, `never imported: ["service0"]`},
	}
}

// measureCodeact compares all that triage is sent for three questions: a program for each, or every file viewed once.
func measureCodeact(ctx context.Context, r *rig) error {
	files := map[string]string{"single.yaml": "tools: {codeact: off}\n"}
	var views, programs, answers, read []string
	for i := range services {
		comment := `"""Reports whether the service answers."""`
		if i%16 == 0 {
			comment = "client.connect()"
		}
		name := fmt.Sprintf("app/service%d.py", i)
		files["repo/"+name] = fmt.Sprintf(serviceFormat, i, max(1, (i+1)%services), 10+i, comment)
		views, read = append(views, "{view: {path: "+name+"}}"), append(read, fmt.Sprintf("/service%d/health", i))
	}
	var turns []string
	for calls := range slices.Chunk(views, readsInTurn) {
		turns = append(turns, "together: {calls: ["+strings.Join(calls, ", ")+"]}")
	}
	for _, q := range questions() {
		code, _ := json.Marshal(q.code) // A string always encodes.
		programs, answers = append(programs, fmt.Sprintf("codeact: {code: %s}", code)), append(answers, q.answer)
	}
	if err := r.commit(ctx, files); err != nil {
		return err
	}
	ours, ourErr := r.triageBytes(ctx, programs, answers)
	single, err := r.triageBytes(ctx, turns, read, "--config", "../single.yaml")
	if err := errors.Join(ourErr, err); err != nil {
		return err
	}
	fmt.Printf("%-26s %d bytes\n%-26s %d bytes\n", "codeact", ours, "single calls", single)
	return reportRatio(os.Stdout, float64(ours)/float64(single), allowedCodeactRatio)
}

// triageBytes adds up the requests of a triage that takes these turns, whose results must hold all that is expected.
func (r *rig) triageBytes(ctx context.Context, turns, expected []string, flags ...string) (total int, err error) {
	script := "triage:\n  - " + strings.Join(turns, "\n  - ") + "\n  - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, summary: Fine.}"
	requests, err := r.hear(script, func() error { return r.run(ctx, flags...) })
	var last modeltest.Request
	for _, request := range requests {
		if request.Role == "triage" {
			total, last = total+len(request.Body), request
		}
	}
	for _, text := range expected {
		if err == nil && !slices.ContainsFunc(last.Messages, func(m modeltest.Message) bool { return m.Role == "tool" && strings.Contains(m.Text, text) }) {
			err = fmt.Errorf("no tool gave the model %s:\n%v", text, last.Messages)
		}
	}
	return total, err
}
