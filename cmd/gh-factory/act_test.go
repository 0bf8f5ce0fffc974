package main

import (
	"net"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/runtime/testenv"
)

// TestAct starts itself again in a network namespace that has only loopback, stand-ins and all:
// act opens a socket towards a public address each time that it starts.
func TestAct(t *testing.T) {
	const marker = "FACTORY_TEST_LOOPBACK_ONLY"
	if runtime.GOOS != "linux" {
		t.Skip("the action runs on Linux only")
	}
	testenv.Program(t, "act", ".ci/run installs it")
	if os.Getenv(marker) == "" {
		t.Parallel()
		bwrap := testenv.Program(t, "bwrap", "install bubblewrap")
		again := exec.CommandContext(t.Context(), bwrap, "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", os.Args[0], "-test.run=^TestAct$")
		again.Env = append(os.Environ(), marker+"=1")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	devices, err := net.Interfaces()
	for _, device := range devices {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network has %s besides loopback", device.Name)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/act", Setup: setUp, Cmds: commands(), RequireUniqueNames: true})
}
