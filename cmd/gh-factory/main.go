// Gh-factory turns a task into a checked, reviewed patch. Installed as a gh extension, it is `gh factory`.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"gh-factory/ghext"
	"gh-factory/runtime/sandbox"
)

// version is set by the Makefile.
var version = "dev"

func main() {
	sandbox.RunHelperIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal stops a run in good order, and a second ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(ghext.Main(ctx, version, os.Args[1:]))
}
