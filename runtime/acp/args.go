package acp

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/agent"
)

// CheckArgs refuses every further argument that is not known to leave the tools and the sign-in alone.
// A value must follow its flag's "=", so that no argument can be read as part of another.
func CheckArgs(args []string) error {
	allowed := []string{"--log-level=", "--log-dir=", "--stream=", "--max-ai-credits=", "--disable-client-telemetry"}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if value != "" {
			name += "="
		}
		if !slices.Contains(allowed, name) {
			return &agent.Failure{
				Kind:  agent.FailureSetup,
				Cause: fmt.Sprintf("acp.args has %.60q, which could give the agent more tools or another sign-in", strings.TrimSuffix(name, "=")),
				Fix:   "use only " + strings.ReplaceAll(strings.Join(allowed, ", "), "=", "=VALUE"),
			}
		}
	}
	return nil
}

// lockedDown are the arguments that leave the agent the given tools and nothing of its own.
func lockedDown(choice agent.Choice, tools []agent.Tool) []string {
	var names []string
	for _, tool := range tools {
		names = append(names, toolPrefix+tool.Name)
	}
	if len(names) == 0 {
		// An empty list would mean all of the agent's own tools.
		names = []string{toolPrefix + "none"}
	}
	args := []string{
		"--acp", "--available-tools=" + strings.Join(names, ","), "--allow-tool=" + serverName,
		"--disable-builtin-mcps", "--no-custom-instructions", "--no-ask-user", "--no-remote", "--no-remote-export",
	}
	for _, flag := range []string{"--model=" + choice.Model, "--reasoning-effort=" + choice.Reasoning, "--context=" + choice.Context} {
		if !strings.HasSuffix(flag, "=") {
			args = append(args, flag)
		}
	}
	return args
}
