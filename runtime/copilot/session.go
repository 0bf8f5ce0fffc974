package copilot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

// openSession creates a session that has the given tools and nothing of the CLI's own.
func (c *cli) openSession(ctx context.Context, req agent.Request, conversation *agent.Conversation, onEvent sdk.SessionEventHandler) (*sdk.Session, error) {
	config := lockedDown()
	config.DisabledMCPServers = c.mcpServers
	config.Model, config.ReasoningEffort = req.Choice.Model, req.Choice.Reasoning
	config.ContextTier = sdk.ContextTier(req.Choice.Context)
	config.SystemMessage = &sdk.SystemMessageConfig{Mode: "replace", Content: req.System}
	config.OnEvent = onEvent
	// Streamed tokens feed the watchdog. The CLI also accepts a whole reply from a provider that cannot stream.
	config.Streaming = new(true)
	if p := c.options.Provider; p != nil {
		config.Provider = &sdk.ProviderConfig{Type: p.Type, BaseURL: p.BaseURL, APIKey: p.APIKey}
	}
	for _, tool := range conversation.Tools() {
		declared, err := declare(tool)
		if err != nil {
			return nil, fmt.Errorf("declare the tool %s: %w", tool.Name, err)
		}
		config.Tools = append(config.Tools, declared)
	}
	if req.PlanMode {
		config.AvailableTools = append(config.AvailableTools, "builtin:"+agent.ExitPlanTool)
		config.OnExitPlanModeRequest = func(plan sdk.ExitPlanModeRequest, _ sdk.ExitPlanModeInvocation) (sdk.ExitPlanModeResult, error) {
			// There is content only if the model wrote a file, for which it has no tool.
			conversation.Proposed(cmp.Or(plan.PlanContent, plan.Summary))
			return sdk.ExitPlanModeResult{Approved: true, SelectedAction: "exit_only"}, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	session, err := c.client.CreateSession(ctx, config)
	if err == nil && req.PlanMode {
		_, err = session.RPC.Mode.Set(ctx, &rpc.ModeSetRequest{Mode: rpc.SessionModePlan})
	}
	if err != nil || c.options.signIn() != byOwnLogin {
		return session, err
	}
	_, err = session.RPC.Options.Update(ctx, &rpc.SessionUpdateOptionsParams{InstalledPlugins: []rpc.SessionInstalledPlugin{}})
	return session, err
}

// declare gives the tool no handler, since the SDK would run that concurrently
// with the events before it. Calls are taken from the ordered events instead.
func declare(tool agent.Tool) (sdk.Tool, error) {
	declared := sdk.Tool{
		Name: tool.Name, Description: tool.Description,
		OverridesBuiltInTool: true, SkipPermission: true, IsTerminal: tool.Name == agent.SubmitTool,
	}
	schema, err := json.Marshal(tool.Schema)
	if err == nil {
		err = json.Unmarshal(schema, &declared.Parameters)
	}
	return declared, err
}

// lockedDown spells out what ModeEmpty implies, because the CLI's own login cannot use that mode.
func lockedDown() *sdk.SessionConfig {
	off, on := new(false), new(true)
	return &sdk.SessionConfig{
		ClientName:     "gh-factory",
		AvailableTools: []string{"custom:*"},
		OnPermissionRequest: func(sdk.PermissionRequest, sdk.PermissionInvocation) (rpc.PermissionDecision, error) {
			return &rpc.PermissionDecisionReject{Feedback: new("Not permitted. Use the tools that you were given.")}, nil
		},
		LargeOutput:                        &sdk.LargeToolOutputConfig{Enabled: off},
		ToolSearch:                         &sdk.ToolSearchConfig{Enabled: off},
		Memory:                             &sdk.MemoryConfiguration{Enabled: false},
		IncludedBuiltinSkills:              []string{},
		IncludedBuiltInAgents:              []string{},
		MCPOAuthTokenStorage:               "in-memory",
		EmbeddingCacheStorage:              new("in-memory"),
		SkipEmbeddingRetrieval:             on,
		SkipCustomInstructions:             on,
		CustomAgentsLocalOnly:              on,
		EnableConfigDiscovery:              off,
		EnableExperimentalMode:             off,
		EnableSessionTelemetry:             off,
		EnableOnDemandInstructionDiscovery: off,
		EnableFileHooks:                    off,
		EnableHostGitOperations:            off,
		EnableSessionStore:                 off,
		EnableSkills:                       off,
		CoauthorEnabled:                    off,
		ManageScheduleEnabled:              off,
	}
}
