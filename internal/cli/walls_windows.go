package cli

import "drawbar/internal/sandbox"

// openSeatbelt says that Windows has no sandbox.
func openSeatbelt(string) (walls, error) { return nil, sandbox.Check() }
