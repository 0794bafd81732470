package cli

import (
	"drawbar/internal/login"
	"drawbar/internal/login/aws"
)

// loginFinders lists the log-ins that need a keeper. Package discover finds the rest.
func loginFinders() []login.Finder {
	return []login.Finder{
		aws.Find,
		// One line each.
	}
}
