package fake_test

import (
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/agenttest"
	"gh-factory/runtime/fake"
)

func TestConformance(t *testing.T) {
	agenttest.Run(t, agenttest.Subject{Playing: func(script fake.Script) agent.Runtime { return fake.New(script) }})
}
