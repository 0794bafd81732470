package flow

// MCP is what is known of traffic with an MCP server. The zero value is none.
type MCP struct {
	Server string // for a person

	// Carrier says that the request only brings messages to a known server. Each is judged by itself.
	Carrier bool
	// TokenOf names another server, if the request holds a token that was used there.
	TokenOf string

	// Message says that the facts are about one message, and not about the request that brought it.
	Message bool
	// Blind says that what the client has read is out of our sight.
	Blind bool
	// Fetch says that the call only asks for something that the server itself has named.
	Fetch bool
	// Crossed names the other servers whose results the call carries, sorted.
	Crossed []string
	// Changed shows how the server's definitions differ from their pins, if they do.
	Changed string
}
