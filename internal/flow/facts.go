package flow

import "net/netip"

// Facts is what the inspectors found out about one request. It holds no verdict.
type Facts struct {
	Target Target
	Line   string // "METHOD /path?query"
	// Content is the same for two requests only if their bodies are.
	Content Digest
	// Address is what Target's name resolved to, once that is known not to be public.
	Address netip.Addr

	Standing    Standing
	Credentials Credentials

	Service    string // the guarded service that the call is for, if any
	Operations []Operation

	ModelAPI string    // the wire format, if the request is to a model
	Findings []Finding // the spans that were flagged or could not be judged
	// Unread says why the request as a whole could not be inspected, if so.
	Unread error
}

// Standing is what a destination is to us, apart from what the settings say of it.
type Standing int

// The standings.
const (
	Stranger      Standing = iota
	ModelProvider          // a well-known one, or one that the user's environment names
	Telemetry              // where a well-known agent reports on itself
	RegistryRead           // a plain read of a registry that the user's own tools name
	ServiceHost            // a guarded service's own host
)

// A Finding is a span that the detectors did not pass.
type Finding struct {
	Index   int // in [Turn.Spans]
	Span    Span
	Verdict Verdict
	Unread  error // why the span could not be judged, if so
}

// Detector names, for a person, what the span is suspected of.
func (f Finding) Detector() string {
	switch {
	case f.Unread != nil && !f.Verdict.Flagged():
		return "unscanned text"
	case f.Span.Surface == Rules || f.Span.Surface == Instructions:
		return "rogue instructions"
	}
	return "prompt injection"
}
