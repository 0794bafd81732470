package sandbox

import (
	"errors"
)

// Check says that Windows has no sandbox.
func Check() error {
	return errors.New("there is no sandbox on Windows\n" +
		"hint: run Drawbar in WSL 2, or the agent in a VM or container with \"drawbar serve\" as its only way out")
}

func initSeatbelt() {}
