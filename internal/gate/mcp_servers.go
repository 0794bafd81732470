package gate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/provenance"
	"drawbar/internal/tool"
)

const (
	maxServers = 256     // in one run
	maxLinks   = 1024    // of bridges; one that is forgotten loses the responses that it awaits
	maxHandles = 1 << 14 // of one server; fetching one that is forgotten is judged as any call is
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

type linkID struct {
	server     *mcpServer
	connection string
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

// mcpServers is every server that the run has spoken to.
type mcpServers struct {
	mu        sync.Mutex
	known     map[serverID]*mcpServer
	links     *lru.Cache[linkID, *link]
	endpoints *lru.Cache[string, *mcpServer] // see [link.follow]
	// What servers have returned, by their keys. Nothing that a bridge sends can push out the rest.
	returned map[way]*provenance.Index
	// commanded is set once the model has called for a command or a script, which could be a client.
	commanded atomic.Bool
}

func newServers() *mcpServers {
	links, _ := lru.New[linkID, *link](maxLinks) // fails only for a size below 1
	endpoints, _ := lru.New[string, *mcpServer](maxLinks)
	return &mcpServers{
		known: map[serverID]*mcpServer{}, links: links, endpoints: endpoints,
		returned: map[way]*provenance.Index{bridged: provenance.New(), guarded: provenance.New(), remote: provenance.New()},
	}
}

func (all *mcpServers) open(id serverID) (*mcpServer, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.known[id]; s != nil {
		return s, nil
	}
	if len(all.known) == maxServers {
		return nil, fmt.Errorf("this run has met %d MCP servers, which is the limit", maxServers)
	}
	s := &mcpServer{serverID: id, key: strconv.Itoa(len(all.known)), tools: map[string]bool{}}
	s.handles, _ = lru.New[flow.Digest, bool](maxHandles)
	s.sent, _ = lru.New[sentID, awaited](mcp.MaxPending)
	all.known[id] = s
	return s, nil
}

func (all *mcpServers) list() []*mcpServer {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Values(all.known))
}

// typed notes what the user wrote, which is no server's data.
func (all *mcpServers) typed(text string) {
	seen := map[way]bool{}
	for _, s := range all.list() {
		if !seen[s.way] {
			seen[s.way] = true
			all.returned[s.way].Typed(text)
		}
	}
}

// crossed names the servers, besides to, that were the first to return some of data.
func (all *mcpServers) crossed(to *mcpServer, data []byte) (names []string) {
	servers := all.list()
	if len(servers) < 2 {
		return nil
	}
	for _, index := range all.returned {
		for _, lead := range index.Carried(data) {
			if i := slices.IndexFunc(servers, func(s *mcpServer) bool { return s.key == lead.Source }); i >= 0 && servers[i] != to {
				names = append(names, servers[i].Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// behind returns the server that a call in the model's reply will go to, or nil if there is no telling.
func (all *mcpServers) behind(name string) *mcpServer {
	var named, possible []*mcpServer
	for _, s := range all.list() {
		s.mu.Lock()
		for listed := range s.tools {
			if !policy.MayBeRelayedAs(name, listed) {
				continue
			}
			if possible = append(possible, s); !strings.Contains(listed, "*") && tool.Names(s.ToolName(listed), name) {
				named = append(named, s)
			}
		}
		s.mu.Unlock()
	}
	if len(named) > 0 {
		possible = named
	}
	if possible = slices.Compact(possible); len(possible) != 1 {
		return nil
	}
	return possible[0]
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
