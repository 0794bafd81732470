// Package platform evens out the small differences between Linux, macOS and Windows.
package platform

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Environ is [os.Environ] as Drawbar reads it: with HOME, and with names that can be compared.
func Environ() []string {
	if runtime.GOOS == "windows" {
		return fromWindows(os.Environ())
	}
	return os.Environ()
}

// fromWindows puts names in upper case, since Windows ignores their case and spells PATH as Path.
// HOME is always USERPROFILE: only some shells set it, and each must find the same state.
func fromWindows(env []string) []string {
	var read []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch name = strings.ToUpper(name); name {
		case "", "HOME": // a nameless entry holds a drive's working directory
		case "USERPROFILE":
			read = append(read, name+"="+value, "HOME="+value)
		default:
			read = append(read, name+"="+value)
		}
	}
	return read
}

// Self returns a path by which this process can start its own program, or "" if there is none.
// On Linux that is still this build after another has replaced it.
func Self() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable()
	return path
}

// Refused reports whether err says that nothing listens at an address.
func Refused(err error) bool { return errors.Is(err, errRefused) }

// Reset reports whether err says that the other end dropped a connection.
func Reset(err error) bool {
	return slices.ContainsFunc(resetErrors, func(reset error) bool { return errors.Is(err, reset) })
}
