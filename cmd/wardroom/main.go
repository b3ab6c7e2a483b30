// Wardroom is a backend for teams of coding agents: the server and its CLI.
package main

import (
	"os"
	"runtime/debug"

	"github.com/wardroom-mcp/wardroom/cmd/internal/cli"
)

func main() {
	// The live heap is small and calls make short-lived garbage, so at the
	// default of 100 the collector would hardly ever rest.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	os.Exit(cli.Main())
}
