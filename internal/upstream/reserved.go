package upstream

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"drawbar/internal/statefile"
)

// ErrReserved is the error for a connection that has led to the console.
var ErrReserved = errors.New("that port is Drawbar's console, which no setting or answer opens to an agent")

// Reserved is the loopback ports on which Drawbar listens for the person alone. Each is a file
// that its listener keeps locked, so a killed one reserves nothing. The zero value has none.
type Reserved struct{ dir string }

// ReservedIn returns the ports of every process that shares stateDir.
func ReservedIn(stateDir string) Reserved { return Reserved{filepath.Join(stateDir, "reserved")} }

func (r Reserved) path(port uint16) string { return filepath.Join(r.dir, strconv.Itoa(int(port))) }

// beacon names a socket that reserves port against every state folder and user. Linux's abstract
// sockets have the same scope as its loopback ports. Other systems have none.
func beacon(port uint16) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@drawbar/reserved/" + strconv.Itoa(int(port))}
}

func (r Reserved) reserve(port uint16) (release func(), err error) {
	unlock, err := statefile.Lock(r.path(port))
	if err != nil || runtime.GOOS != "linux" {
		return unlock, err
	}
	socket, err := net.ListenUnixgram("unixgram", beacon(port))
	if err != nil {
		unlock()
		return nil, err
	}
	return func() { _ = socket.Close(); unlock() }, nil
}

// Listen listens on 127.0.0.1, and reserves the port until the listener is closed. Port 0 is any.
func (r Reserved) Listen(port uint16) (net.Listener, error) {
	// This first listener only finds the port. Whoever connects to it is dropped with it,
	// so the port is reserved before any connection that lasts.
	probe, err := net.Listen("tcp", netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port).String())
	if err != nil {
		return nil, err
	}
	at := probe.Addr().(*net.TCPAddr).AddrPort()
	unlock, err := r.reserve(at.Port())
	_ = probe.Close()
	if err != nil {
		return nil, fmt.Errorf("close port %d to agents: %w", at.Port(), err)
	}
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		unlock()
		return nil, err
	}
	return reservedListener{listener, sync.OnceFunc(func() {
		_ = os.Remove(r.path(at.Port())) // while the port is ours, so that it is not a successor's file
		_ = listener.Close()
		unlock()
	})}, nil
}

type reservedListener struct {
	net.Listener
	release func()
}

func (l reservedListener) Close() error {
	l.release()
	return nil
}

// Check returns [ErrReserved] if port is reserved, and another error if that cannot be told.
func (r Reserved) Check(port uint16) error {
	if r.dir == "" {
		return nil
	}
	if runtime.GOOS == "linux" {
		if socket, err := net.DialUnix("unixgram", nil, beacon(port)); err == nil {
			_ = socket.Close()
			return ErrReserved
		}
	}
	lock := flock.New(r.path(port), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("tell whether port %d is the console's: %w", port, err)
	case !free:
		return ErrReserved
	}
	return lock.Unlock()
}

// Vet takes the result of a dial, and closes a connection to a reserved port before a byte is sent.
// It asks the kernel where the connection has led, so no name or spelling of an address gets past it.
func (r Reserved) Vet(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok && (peer.IP.IsLoopback() || peer.IP.IsUnspecified()) {
		if err := r.Check(peer.AddrPort().Port()); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}
