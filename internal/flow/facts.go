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

	// Sends says that the request holds more than a path to read: a body, a query, or another method or protocol.
	Sends bool
	// OwnModel says that the request is to the model that the run works with.
	OwnModel bool
	Offers   []Offer
	// Call is the tool call to judge, if any. One from a model's reply has no Target.
	Call *Call
	// Origins are the destinations that a stranger supplied. Carried is the private data on board.
	Origins, Carried []Lead

	MCP    MCP
	Supply Supply
}

// A Call is what is known of one tool call.
type Call struct {
	ToolCall // as it would run, with any redacted secret restored
	// Shown is the arguments for a person, with no secret in them.
	Shown string
	// Identity is the same for two calls only if their arguments mean the same.
	Identity Digest
	// Relayed is the server's own name for the tool, if the call comes from an MCP client.
	Relayed string
	// Server is the same for two calls only if they go to the same MCP server. It is "" if that is not known.
	Server       string
	Offered      bool
	Destinations []string // the addresses, hosts and repositories that it names, sorted
	Doubt        string   // why a restored secret needs a person, if it does
	Lost         bool     // it holds a placeholder for a secret that this run does not know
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
