// Drawbar is a firewall for AI coding agents.
package main

import (
	"os"

	"drawbar/internal/cli"
)

func main() {
	hostWorker()
	os.Exit(cli.Main())
}
