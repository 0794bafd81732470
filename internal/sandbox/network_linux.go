package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listen opens a TCP listener inside. The host in addr is an IP address,
// "localhost", or empty for every IPv4 address.
func (s *Sandbox) Listen(addr string) (net.Listener, error) {
	at, err := parseAddr(addr)
	if err != nil {
		return nil, err
	}
	config := net.ListenConfig{Control: s.moveInside}
	return config.Listen(context.Background(), network("tcp", at), at.String())
}

// ListenPacket opens a UDP socket inside.
func (s *Sandbox) ListenPacket(addr string) (net.PacketConn, error) {
	at, err := parseAddr(addr)
	if err != nil {
		return nil, err
	}
	config := net.ListenConfig{Control: s.moveInside}
	return config.ListenPacket(context.Background(), network("udp", at), at.String())
}

// Dial connects to a TCP port inside. For "localhost" it tries 127.0.0.1, then
// ::1, which is all that some dev servers listen on.
func (s *Sandbox) Dial(ctx context.Context, addr string) (net.Conn, error) {
	at, err := parseAddr(addr)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Control: s.moveInside}
	conn, err := dialer.DialContext(ctx, network("tcp", at), at.String())
	if host, port, _ := net.SplitHostPort(addr); host == "localhost" && errors.Is(err, unix.ECONNREFUSED) {
		if conn, err := dialer.DialContext(ctx, "tcp6", net.JoinHostPort("::1", port)); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// parseAddr takes no names, which the host's resolver would look up.
func parseAddr(addr string) (netip.AddrPort, error) {
	literal := addr
	if host, port, err := net.SplitHostPort(addr); err == nil && host == "" {
		literal = "0.0.0.0:" + port
	} else if host == "localhost" {
		literal = "127.0.0.1:" + port
	}
	at, err := netip.ParseAddrPort(literal)
	if err != nil {
		return at, fmt.Errorf("read the sandbox address %q: %w", addr, err)
	}
	return at, nil
}

func network(protocol string, at netip.AddrPort) string {
	if at.Addr().Is4() {
		return protocol + "4"
	}
	return protocol + "6"
}

var socketKinds = map[string]socketKind{
	"tcp4": {unix.AF_INET, unix.SOCK_STREAM},
	"tcp6": {unix.AF_INET6, unix.SOCK_STREAM},
	"udp4": {unix.AF_INET, unix.SOCK_DGRAM},
	"udp6": {unix.AF_INET6, unix.SOCK_DGRAM},
}

// moveInside replaces a socket that is not yet bound or connected with one made
// by pid 1. A socket keeps its namespace, and as that namespace's owner we may
// bind its low ports.
func (s *Sandbox) moveInside(network, _ string, conn syscall.RawConn) error {
	kind := socketKinds[network]
	fds, err := s.call(request{Socket: &kind})
	if err != nil {
		return err
	}
	defer closeAll(fds)
	if len(fds) != 1 {
		return unix.EMFILE // the kernel drops a descriptor that we have no room for
	}
	if kind.Type == unix.SOCK_STREAM {
		if err := unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
			return err
		}
	}
	controlErr := conn.Control(func(fd uintptr) { err = unix.Dup3(fds[0], int(fd), unix.O_CLOEXEC) })
	return errors.Join(controlErr, err)
}

// raiseLoopback runs in pid 1.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	up, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	up.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, up); err != nil {
		return err
	}
	// With only 127.0.0.1, glibc decides that there is no IPv4 and fails
	// look-ups that use AI_ADDRCONFIG.
	second, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	if err := second.SetInet4Addr([]byte{127, 0, 0, 2}); err != nil {
		return err
	}
	return unix.IoctlIfreq(fd, unix.SIOCSIFADDR, second)
}
