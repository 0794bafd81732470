// Package quarantine has a model with no tools read a tool's result in the agent's place.
package quarantine

import (
	"context"
	"errors"
	"net/http"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

// Options names an OpenAI-compatible endpoint.
type Options struct {
	URL    string // the API's base, or the whole URL of its /chat/completions
	Model  string
	Key    string // "" sends none
	Client *http.Client
	// Mask, if set, takes real credentials out of a text before it is sent.
	Mask    func(string) string
	Timeout time.Duration // for one result; a minute if zero
}

// A Model is safe for concurrent use.
type Model struct{ options Options }

// New returns the model at an endpoint.
func New(options Options) *Model { return &Model{options: options} }

// Extract returns what the model found in text, as JSON that fits q's schema.
func (m *Model) Extract(ctx context.Context, q *tool.Quarantine, text string) (string, flow.Usage, error) {
	return "", flow.Usage{}, errors.New("no answer")
}
