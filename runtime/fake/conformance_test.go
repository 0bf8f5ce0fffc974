package fake_test

import (
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/internal/agenttest"
)

func TestConformance(t *testing.T) {
	agenttest.Run(t, agenttest.Subject{Playing: func(script fake.Script) agent.Runtime { return fake.New(script) }})
}
