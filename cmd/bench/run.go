package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/github/copilot-sdk/go"
)

const (
	allowedPromptsRatio  = 0.25
	allowedSessionsRatio = 1.3
	allowedAPIRatio      = 0.08
	allowedHelpRatio     = 0.2
)

// runScript is the stock answers, except that triage calls for the one optional role.
const runScript = `
triage:
  - submit: {decision: accept, kind: chore, complexity: L1, risk: R0, needs_research: true, summary: Add a file.}
`

func roles() []string {
	return []string{"triage", "refiner", "researcher", "planner", "implementer", "tester", "reviewer"}
}

// measureRun compares a whole run with the least that its roles can do, which is to get one reply and call no tool.
func measureRun(ctx context.Context, r *rig) error {
	var replies strings.Builder
	for _, role := range roles() {
		fmt.Fprintf(&replies, "%s: [say: {text: Done.}]\n", role)
	}
	// Its targets are near, so it takes more rounds.
	times, err := alternate(3*r.rounds,
		r.timeRoles(runScript, func() error { return r.run(ctx) }),
		r.timeRoles(replies.String(), func() error { return eachRole(func(role string) error { return r.prompt(ctx, role) }) }),
		r.timeRoles(replies.String(), func() error { return r.emptySessions(ctx) }),
		r.timeRoles(runScript, func() error { return r.run(ctx, "--runtime", "api") }),
	)
	if err != nil {
		return err
	}
	run := side{"gh-factory run", times[0]}
	return errors.Join(
		report(os.Stdout, run, side{"copilot -p for each role", times[1]}, allowedPromptsRatio),
		report(os.Stdout, run, side{"empty sessions", times[2]}, allowedSessionsRatio),
		report(os.Stdout, side{"gh-factory run --runtime api", times[3]}, side{"copilot -p for each role", times[1]}, allowedAPIRatio),
	)
}

func eachRole(do func(role string) error) error {
	for _, role := range roles() {
		if err := do(role); err != nil {
			return err
		}
	}
	return nil
}

// emptySessions gives each role a session without tools, in one CLI process.
func (r *rig) emptySessions(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	home, err := os.MkdirTemp(r.dir, "copilot")
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.ClientOptions{
		Connection: sdk.StdioConnection{Path: r.copilot}, Mode: sdk.ModeEmpty, Env: r.env, LogLevel: "error",
		BaseDirectory: filepath.Join(home, "state"), WorkingDirectory: home,
	})
	defer client.ForceStop()
	if err := client.Start(ctx); err != nil {
		return err
	}
	return eachRole(func(role string) error {
		session, err := client.CreateSession(ctx, &sdk.SessionConfig{
			Model: anyModel, Provider: &sdk.ProviderConfig{Type: "openai", BaseURL: r.model.ProviderURL()}, AvailableTools: []string{"custom:*"},
			SystemMessage: &sdk.SystemMessageConfig{Mode: "replace", Content: promptFor(role)},
		})
		if err == nil {
			_, err = session.SendAndWait(ctx, sdk.MessageOptions{Prompt: "Go."})
		}
		return err
	})
}

// timeRoles times work, during which every role must reach the model, in order.
func (r *rig) timeRoles(script string, work func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		started := time.Now()
		requests, err := r.hear(script, work)
		elapsed := time.Since(started)
		var heard []string
		for _, request := range requests {
			heard = append(heard, request.Role)
		}
		if heard = slices.Compact(heard); err == nil && !slices.Equal(heard, roles()) {
			err = fmt.Errorf("the model heard from %q, not from %q", heard, roles())
		}
		return elapsed, err
	}
}

func measureHelp(ctx context.Context, r *rig) error {
	gh, err := findProgram("gh")
	if err != nil {
		return err
	}
	// Without these, gh asks github.com for its latest release, and reports its use.
	r.env = append(r.env, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false")
	times, err := alternate(10*r.rounds, r.timeCommand(ctx, r.factory, "--help"), r.timeCommand(ctx, gh, "--version"))
	if err != nil {
		return err
	}
	return report(os.Stdout, side{"gh-factory --help", times[0]}, side{"gh --version", times[1]}, allowedHelpRatio)
}

func (r *rig) timeCommand(ctx context.Context, program string, args ...string) func() (time.Duration, error) {
	var printed bytes.Buffer
	return func() (time.Duration, error) {
		took, err := r.costOf(ctx, nil, &printed, program, args...)
		return took.wall, err
	}
}
