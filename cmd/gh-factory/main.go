// Gh-factory turns a task into a checked, reviewed patch. Installed as a gh extension, it is `gh factory`.
package main

import (
	"context"
	"os"
	"os/signal"

	"gh-factory/action"
	_ "gh-factory/cmd/gh-factory/internal/early"
	"gh-factory/controller"
	"gh-factory/ghext"
)

// These are set by the Makefile.
var version, actionRef = "dev", ""

func main() {
	controller.RunHelperIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), ghext.StopSignals()...)
	// The first signal stops a run in good order, and a second ends the process.
	context.AfterFunc(ctx, stop)
	if len(os.Args) > 1 && os.Args[1] == "action" {
		os.Exit(action.Main(ctx, os.Args[2:], os.Environ(), os.Stdout))
	}
	os.Exit(ghext.Main(ctx, ghext.Build{Version: version, ActionRef: actionRef}, os.Args[1:]))
}
