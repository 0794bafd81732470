package gate

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/mcp"
)

const (
	maxTokens = 32 // of one server; the oldest have long been renewed
	minToken  = 12 // bytes; a shorter one would be found in other text
	maxToken  = 16 << 10
)

// tokensIn returns what a request logs in with. Where a decoy may go, the user has said.
func (g *Gate) tokensIn(header http.Header) (tokens []string) {
	for _, value := range header["Authorization"] {
		token := value[strings.LastIndexAny(value, " \t")+1:]
		if len(token) >= minToken && len(token) <= maxToken && !g.Vault.IsDecoy(token) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// claim makes the server the audience of tokens.
func (s *mcpServer) claim(tokens []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range tokens {
		if !slices.Contains(s.tokens, token) {
			s.tokens = append(s.tokens[max(len(s.tokens)+1-maxTokens, 0):], token)
		}
	}
}

func (s *mcpServer) ownsTokenIn(data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.tokens, func(token string) bool { return bytes.Contains(data, []byte(token)) })
}

// ownerOfToken names a server, at another origin than to, whose token is in data.
func (g *Gate) ownerOfToken(to serverID, data []byte) string {
	for _, s := range g.servers.list() {
		if (to.way != remote || origin(s.Server) != origin(to.Server)) && s.ownsTokenIn(data) {
			return s.shown(g.hide)
		}
	}
	return ""
}

func origin(s mcp.Server) string {
	scheme, rest, _ := strings.Cut(s.Place, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}
