package cli

import "drawbar/internal/login"

// loginFinders lists the log-ins that need a keeper. Package discover finds the rest.
func loginFinders() []login.Finder {
	return []login.Finder{
		// One line each.
	}
}
