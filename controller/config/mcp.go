package config

import (
	"maps"
	"slices"
)

// MCP holds the operator's MCP servers.
type MCP struct {
	Servers map[string]*MCPServer `yaml:"servers,omitempty" json:"servers,omitempty"`
}

// MCPServer has either a Command or a URL.
type MCPServer struct {
	// Command is a program and its arguments, and Env names the variables that it gets.
	Command []string `yaml:"command,omitempty" json:"command,omitempty"`
	Env     []string `yaml:"env,omitempty" json:"env,omitempty"`
	// TokenEnv names the variable that holds the bearer token for the URL.
	URL      string `yaml:"url,omitempty" json:"url,omitempty"`
	TokenEnv string `yaml:"token_env,omitempty" json:"token_env,omitempty"`
	// Tools are all that the Roles get.
	Tools []string `yaml:"tools" json:"tools"`
	Roles []string `yaml:"roles" json:"roles"`
	// Timeout bounds its start, and each call.
	Timeout Duration `yaml:"timeout,omitempty" json:"timeout,omitempty"`
}

// MCPRoles are the roles that work in the repository, and so can be given a server's tools.
func MCPRoles() []string {
	return []string{"triage", "refiner", "researcher", "planner", "implementer", "polisher", "tester", "reviewer", "project_planner", "explainer"}
}

func (s *MCPServer) keys(section string) keyTable {
	return keyTable{
		bind(section+".command", &s.Command, listOf(text)),
		bind(section+".env", &s.Env, listOf(variableName)),
		bind(section+".url", &s.URL, webAddress),
		bind(section+".token_env", &s.TokenEnv, variableName),
		bind(section+".tools", &s.Tools, listOf(word)),
		bind(section+".roles", &s.Roles, listOf(oneOf(MCPRoles()...))),
		bind(section+".timeout", &s.Timeout, duration),
	}
}

func (m *merger) checkMCP() {
	for _, name := range slices.Sorted(maps.Keys(m.config.MCP.Servers)) {
		problem := ""
		switch s := m.config.MCP.Servers[name]; {
		case (len(s.Command) == 0) == (s.URL == ""):
			problem = "needs either a command, such as [npx, my-server], or a url"
		case s.URL != "" && len(s.Env) > 0:
			problem = "has a url, so env cannot reach it: use token_env"
		case s.URL == "" && s.TokenEnv != "":
			problem = "has a command, so token_env is not sent: name the variable under env"
		case s.Tools == nil || s.Roles == nil:
			problem = "needs tools and roles: list the tools that may be called, and the roles that get them"
		default:
			continue
		}
		m.fail("%s: mcp.servers.%s %s", m.sources["mcp.servers."+name], name, problem)
	}
}
