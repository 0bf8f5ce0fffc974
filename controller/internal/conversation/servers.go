package conversation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/target"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/mcptools"
)

// CheckServers finds out, before any money is spent, whether each MCP server starts and has its tools.
func CheckServers(ctx context.Context, t *target.Resolved) error {
	_, disconnect, err := connectServers(ctx, t, "")
	if err == nil {
		disconnect()
	}
	return err
}

// connectServers gives the MCP tools of a role, or of all. Each conversation has its own connections, so a server carries nothing from an author to its reviewer.
func connectServers(ctx context.Context, t *target.Resolved, role string) ([]agent.Tool, func(), error) {
	var servers []mcptools.Server
	for _, name := range slices.Sorted(maps.Keys(t.Settings.MCP.Servers)) {
		s := t.Settings.MCP.Servers[name]
		if len(s.Tools) == 0 || !slices.ContainsFunc(s.Roles, func(given string) bool { return role == "" || given == role }) {
			continue
		}
		server := mcptools.Server{Name: name, Command: s.Command, URL: s.URL, Token: t.Getenv(s.TokenEnv), Tools: s.Tools, Timeout: time.Duration(s.Timeout)}
		server.Redactor = t.Redactor()
		for _, variable := range append([]string{s.TokenEnv}, s.Env...) {
			if variable != "" && t.Getenv(variable) == "" {
				return nil, nil, fmt.Errorf("mcp.servers.%s names the variable %s, which is not set: export it, or remove it there", name, variable)
			}
		}
		for _, variable := range append([]string{"PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT"}, s.Env...) {
			if value := t.Getenv(variable); value != "" {
				server.Env = append(server.Env, variable+"="+value)
			}
		}
		servers = append(servers, server)
	}
	return mcptools.Connect(ctx, servers)
}
