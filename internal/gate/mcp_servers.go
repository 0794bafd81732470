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

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/policy"
	"drawbar/internal/provenance"
	"drawbar/internal/tool"
)

const (
	maxServers = 256     // in one run
	maxLinks   = 1024    // of bridges; one that is forgotten loses the responses that it awaits
	maxHandles = 1 << 14 // of one server; fetching one that is forgotten is judged as any call is
)

type linkID struct {
	server     *mcpServer
	connection string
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
