// Wardroom is a backend for teams of coding agents: the server and its CLI.
package main

import (
	"os"
	"runtime"

	"github.com/wardroom-mcp/wardroom/cmd/internal/cli"
)

func main() {
	// The live heap is often so small that the collector would hardly ever rest.
	// Pages that are never touched give it room, and cost nothing. A higher GOGC
	// would also multiply a large code index.
	ballast := make([]byte, 48<<20)
	status := cli.Main()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
