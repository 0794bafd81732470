//go:build !windows

package config

// SystemFile returns the path of the system-wide settings. No variable or flag moves it.
func SystemFile() string { return "/etc/drawbar/config.toml" }
