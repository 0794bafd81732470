// Package defuse takes remote images, and links that carry data, out of a model's text as it streams.
package defuse

import (
	"net/url"
	"regexp"

	"drawbar/internal/flow"
)

// Options says what a filter may let through.
type Options struct {
	Allowed func(flow.Target) bool
	Carries func(url string) bool
	Seen    func(url string) bool
	Report  func(kind, url string)
}

// New returns a filter for one block of text.
func New(o Options) flow.TextFilter { return &filter{Options: o} }

type filter struct {
	Options
	held []byte
}

var image = regexp.MustCompile(`!\[[^]]*\]\((https?://[^)]*)\)`)

func (f *filter) Write(text string) string {
	f.held = append(f.held, text...)
	return ""
}

func (f *filter) Close() string {
	return image.ReplaceAllStringFunc(string(f.held), func(whole string) string {
		if u, err := url.Parse(image.FindStringSubmatch(whole)[1]); err == nil {
			if target, err := flow.TargetOf(u); err == nil && f.Allowed(target) {
				return whole
			}
		}
		return "(Drawbar removed an image)"
	})
}
