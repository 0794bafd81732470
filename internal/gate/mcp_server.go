package gate

import (
	"fmt"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/plain"
)

// A way is how a server is reached. The sandbox can claim to be any bridged server, but no other.
type way string

const (
	bridged way = "bridged"
	guarded way = "guarded"
	remote  way = "remote"
)

type serverID struct {
	mcp.Server
	way way
}

type sentID struct {
	session flow.Digest
	id      jsonrpc.ID
}

// An mcpServer is what the run knows of one.
type mcpServer struct {
	serverID
	key      string                        // unique in the run
	handles  *lru.Cache[flow.Digest, bool] // the URIs and names that it has given
	sent     *lru.Cache[sentID, awaited]   // the latest requests over HTTP
	answered atomic.Bool                   // it has described itself or its tools
	faults   sync.Map                      // the sides that have sent something unreadable

	mu       sync.Mutex
	tools    map[string]bool // those that it may be called for
	firstUse bool            // the list that it is giving is its first ever
	tokens   []string
}

// pin names the server in the state folder.
func (id serverID) pin() string { return string(id.way) + "\n" + id.Name + "\n" + id.Place }

// shown names the server for a person.
func (id serverID) shown(hide func(string) string) string {
	if id.way == remote {
		return plain.Line(plain.Clip(hide(id.Place), 200))
	}
	return id.Name
}

func (s *mcpServer) firstFault(from mcp.Side) bool {
	_, known := s.faults.LoadOrStore(from, true)
	return !known
}

func (s *mcpServer) lists(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools[name]
}

// offer makes the kept ones of the tools callable, and the others not.
func (s *mcpServer) offer(tools, kept []mcp.Definition) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range tools {
		delete(s.tools, each.Name)
	}
	if len(s.tools)+len(kept) > mcp.MaxTools {
		return fmt.Errorf("the server's catalogue is %w: the limit is %d tools", flow.ErrTooLarge, mcp.MaxTools)
	}
	for _, each := range kept {
		s.tools[each.Name] = true
	}
	return nil
}
