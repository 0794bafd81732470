package proxy

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// Accept calls handle, in a goroutine, for each connection until l is closed.
func Accept(l net.Listener, handle func(net.Conn)) {
	for {
		conn, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of descriptors; some will come back
		default:
			go handle(conn)
		}
	}
}

// Relay joins each connection on l to one from dial, uninspected, until l is closed.
// It is for the ports that the user has opened by name.
func Relay(l net.Listener, dial func() (net.Conn, error)) {
	Accept(l, func(near net.Conn) {
		defer near.Close()
		far, err := dial()
		if err != nil {
			return // the client sees what it would of a closed port
		}
		defer far.Close()
		var sent sync.WaitGroup
		sent.Go(func() { pour(far, near) })
		pour(near, far)
		sent.Wait()
	})
}

func pour(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
		_ = to.Close()
	}
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// A handoff is a listener for connections that we have already accepted.
type handoff struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newHandoff() *handoff { return &handoff{conns: make(chan net.Conn), closed: make(chan struct{})} }

func (h *handoff) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.closed:
		_ = conn.Close()
	}
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handoff) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handoff) Addr() net.Addr { return &net.TCPAddr{} }
