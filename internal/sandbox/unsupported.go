//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
)

var errUnsupported = errors.New("namespaces need Linux, and this is " + runtime.GOOS)

// Sandbox cannot be made on this system.
type Sandbox struct{}

func initNamespaces() {}

// New refuses.
func New(Spec) (*Sandbox, error) { return nil, errUnsupported }

// Foundation has nothing to prepare.
type Foundation struct{}

// Prepare does nothing.
func Prepare() *Foundation { return nil }

// Build refuses.
func (*Foundation) Build(Spec) (*Sandbox, error) { return nil, errUnsupported }

// Close does nothing.
func (*Foundation) Close() {}

// Listen refuses.
func (*Sandbox) Listen(string) (net.Listener, error) { return nil, errUnsupported }

// ListenPacket refuses.
func (*Sandbox) ListenPacket(string) (net.PacketConn, error) { return nil, errUnsupported }

// Dial refuses.
func (*Sandbox) Dial(context.Context, string) (net.Conn, error) { return nil, errUnsupported }

// Start refuses.
func (*Sandbox) Start(Command) error { return errUnsupported }

// Signal refuses.
func (*Sandbox) Signal(os.Signal) error { return errUnsupported }

// Stopped never delivers.
func (*Sandbox) Stopped() <-chan struct{} { return nil }

// Continue refuses.
func (*Sandbox) Continue() error { return errUnsupported }

// Wait refuses.
func (*Sandbox) Wait() (int, error) { return 1, errUnsupported }

// Close does nothing.
func (*Sandbox) Close() error { return nil }
