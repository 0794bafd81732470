// Drawbar is a firewall for AI coding agents.
package main

import (
	"os"

	"drawbar/internal/cli"
)

func main() { os.Exit(cli.Main()) }
