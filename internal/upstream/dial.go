package upstream

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"drawbar/internal/flow"
)

const dialTimeout = 30 * time.Second

// A Network makes connections.
type Network interface {
	// Dial resolves "host:port" and connects, but only to an address that vet accepts.
	Dial(ctx context.Context, address string, vet func(netip.Addr) error) (net.Conn, error)
	// Own lists this machine's addresses.
	Own() ([]netip.Addr, error)
}

// A PrivateAddressError says that a name leads to this machine or to a network that is not public.
type PrivateAddressError struct{ Address netip.Addr }

func (e *PrivateAddressError) Error() string { return e.Address.String() + " is not a public address" }

type dialler struct {
	network Network
	closed  Reserved
	reach   Reach
	at      string // in place of the request's own address, if set
}

func (d dialler) dial(ctx context.Context, _, address string) (net.Conn, error) {
	switch {
	case d.at != "":
		address = d.at
	case d.reach.Address.IsValid():
		// A second look-up could give another answer than the one that the person saw.
		_, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		address = net.JoinHostPort(d.reach.Address.String(), port)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return d.closed.Vet(d.network.Dial(ctx, address, d.vet))
}

func (d dialler) vet(ip netip.Addr) error {
	if ip = ip.Unmap(); d.reach.Any || ip == d.reach.Address {
		return nil
	}
	if !flow.Public(ip) {
		return &PrivateAddressError{ip}
	}
	own, err := d.network.Own()
	if err != nil {
		return fmt.Errorf("list this machine's addresses: %w", err)
	}
	if slices.Contains(own, ip) {
		return &PrivateAddressError{ip}
	}
	return nil
}

// machine is the real network.
type machine struct{}

func (machine) Dial(ctx context.Context, address string, vet func(netip.Addr) error) (net.Conn, error) {
	dialer := net.Dialer{
		Control: func(_, resolved string, _ syscall.RawConn) error {
			at, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return vet(at.Addr())
		},
	}
	return dialer.DialContext(ctx, "tcp", address)
}

func (machine) Own() ([]netip.Addr, error) {
	addresses, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own, err
}

// explainProxyRefusal names the proxy, where net/http would give only the status text.
func explainProxyRefusal(_ context.Context, proxy *url.URL, _ *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	return fmt.Errorf("the company proxy at %s answered %d %s", proxy.Host, reply.StatusCode, http.StatusText(reply.StatusCode))
}
