package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"

	"drawbar/internal/dnsstub"
	"drawbar/internal/flow"
	"drawbar/internal/guest"
	"drawbar/internal/proxy"
	"drawbar/internal/sandbox"
	"drawbar/internal/upstream"
)

// Loopback is the sandbox's own, so that the agent can reach the servers that it starts.
const noProxy = "localhost,127.0.0.1,::1,0.0.0.0"

// A network is every socket through which something enters or leaves one sandbox.
type network struct {
	box      *sandbox.Sandbox
	proxy    *proxy.Server
	stub     dnsstub.Stub
	proxyURL string
	taken    map[uint16]string // the use of each port inside
	guarded  map[string]bool   // the addresses inside that lead to the host's loopback

	mu      sync.Mutex // once the settings can be reloaded
	sockets []io.Closer
}

func connect(f *firewall, box *sandbox.Sandbox, j job) (*network, error) {
	n := &network{box: box, proxy: f.proxy, taken: map[uint16]string{}, guarded: map[string]bool{}}
	if err := n.open(f, j); err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (n *network) open(f *firewall, j job) error {
	if err := n.capture(); err != nil {
		return err
	}
	for _, port := range distinct(j.publish, f.settings.Sandbox.Publish) {
		if err := n.publish(port); err != nil {
			return fmt.Errorf("publish port %d: %w", port, err)
		}
	}
	for _, port := range distinct(j.hostPorts, f.settings.Sandbox.HostPorts) {
		if err := n.letIn(port, upstream.ReservedIn(f.dirs.State)); err != nil {
			return fmt.Errorf("let in the host's port %d: %w", port, err)
		}
	}
	if err := n.guardLoopback(f.namedHosts()); err != nil {
		return err
	}
	f.gate.Supply.OnLoopback(func(t flow.Target) { n.reach(flow.Hosts{flow.Exactly(t)}) })
	// Last, so that the port that the kernel picks is none of the above.
	listener, err := n.listenInside("127.0.0.1:0")
	if err != nil {
		return err
	}
	n.proxyURL = "http://" + listener.Addr().String()
	go func() { _ = n.proxy.ServeProxy(listener) }() // ends when the listener is closed
	return nil
}

// capture brings the programs that ignore the proxy variables to the proxy all the same.
func (n *network) capture() error {
	queries, err := n.box.ListenPacket("127.0.0.1:53")
	if err != nil {
		return err
	}
	n.sockets = append(n.sockets, queries)
	go n.stub.Serve(queries)
	for _, port := range []uint16{80, 443} {
		n.taken[port] = "the proxy\nhint: name \"localhost:PORT\" in network.allow to reach a web server on the host"
		listener, err := n.listenInside(address("0.0.0.0", port))
		if err != nil {
			return err
		}
		go n.proxy.ServeDirect(listener, n.stub.Host)
	}
	return nil
}

func (n *network) take(port uint16, use string) error {
	if other, ok := n.taken[port]; ok {
		return errors.New("inside the sandbox, that port is taken by " + other)
	}
	n.taken[port] = use
	return nil
}

func (n *network) publish(port uint16) error {
	if err := n.take(port, "--publish"); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address("127.0.0.1", port))
	if err != nil {
		return err
	}
	n.sockets = append(n.sockets, listener)
	go proxy.Relay(listener, func() (net.Conn, error) { return n.box.Dial(context.Background(), address("localhost", port)) })
	return nil
}

func (n *network) letIn(port uint16, reserved upstream.Reserved) error {
	if err := reserved.Check(port); err != nil {
		return err
	}
	if err := n.take(port, "--host-port"); err != nil {
		return err
	}
	listener, err := n.listenInside(address("127.0.0.1", port))
	if err != nil {
		return err
	}
	go proxy.Relay(listener, func() (net.Conn, error) { return reserved.Vet(net.Dial("tcp", address("localhost", port))) })
	return nil
}

// guardLoopback puts the proxy, inside, on each loopback port that the user has named
// on the host. Clients do not send loopback traffic to a proxy.
func (n *network) guardLoopback(named flow.Hosts) error {
	var failures []error
	for _, pattern := range named {
		if !pattern.Loopback() {
			continue
		}
		host, wanted := pattern.Host, []uint16{pattern.Port}
		if host == "localhost" {
			host = "127.0.0.1"
		}
		if pattern.Port == 0 {
			wanted = listeningPorts()
		}
		for _, port := range wanted {
			at := address(host, port)
			if _, taken := n.taken[port]; taken || n.guarded[at] {
				continue
			}
			listener, err := n.listenInside(at)
			if err != nil {
				failures = append(failures, err)
				continue
			}
			n.guarded[at] = true
			go n.proxy.ServeDirect(listener, netip.Addr.String)
		}
	}
	return errors.Join(failures...)
}

// follow opens the loopback ports that edited settings name, unless the agent is using them.
func (n *network) follow(in *install) { n.reach(in.namedHosts()) }

func (n *network) reach(hosts flow.Hosts) {
	n.mu.Lock()
	defer n.mu.Unlock()
	_ = n.guardLoopback(hosts)
}

// namedHosts lists the hosts that the settings or the user's own tools name.
func (in *install) namedHosts() flow.Hosts {
	named := slices.Concat(in.rules.Allow, in.found.LocalRegistries)
	for _, endpoint := range in.rules.Endpoints {
		named = append(named, endpoint.Host)
	}
	for _, provider := range in.found.Providers {
		named = append(named, provider.Host)
	}
	for _, credential := range in.settings.Credentials {
		named = append(named, credential.Hosts...)
	}
	return named
}

func (n *network) listenInside(at string) (net.Listener, error) {
	listener, err := n.box.Listen(at)
	if err == nil {
		n.sockets = append(n.sockets, listener)
	}
	return listener, err
}

// environ adds the way out to env.
func (n *network) environ(env []string) []string {
	return lastWins(slices.Concat(env,
		guest.ProxyEnv(n.proxyURL, sandbox.CAFile, sandbox.BundleFile, insideTrustStore),
		[]string{"NO_PROXY=" + noProxy, "no_proxy=" + noProxy}))
}

func (n *network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, socket := range n.sockets {
		_ = socket.Close()
	}
}
