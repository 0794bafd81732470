package cli

import (
	"drawbar/internal/login"
	"drawbar/internal/login/aws"
	"drawbar/internal/login/subscription"
)

// loginFinders lists the log-ins that need a keeper. Package discover finds the rest.
func loginFinders() []login.Finder {
	return []login.Finder{
		aws.Find,
		subscription.Find,
		// One line each.
	}
}
