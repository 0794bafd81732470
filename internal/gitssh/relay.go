package gitssh

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
)

// lend offers conn, until ctx is done, to the first process that calls [Relay] with socket.
// ssh closes the descriptors that it inherits, so it cannot be handed the connection itself.
func lend(ctx context.Context, conn net.Conn) (socket string, remove func(), err error) {
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	dir, err := os.MkdirTemp("", "drawbar-ssh")
	if err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	go func() {
		if borrower, err := listener.Accept(); err == nil {
			defer borrower.Close()
			splice(conn, borrower, borrower)
		}
	}()
	return socket, func() { _, _ = listener.Close(), os.Remove(dir) }, nil
}

// Relay is ssh's ProxyCommand: it joins ssh to the connection that Drawbar has made.
func Relay(socket string, stdin io.Reader, stdout io.Writer) error {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		splice(conn, stdin, stdout)
	}
	return err
}

// splice returns once either side has ended. SSH has no use for half a connection, and reports a broken one.
func splice(conn net.Conn, in io.Reader, out io.Writer) {
	go func() {
		_, _ = io.Copy(conn, in)
		_ = conn.Close()
	}()
	_, _ = io.Copy(out, conn)
	_ = conn.Close()
}
