// Package lazy keeps work out of start-up, which every command pays for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern on first use. A bad one panics then, so a test must reach each.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
