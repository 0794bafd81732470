//go:build unix

package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"drawbar/internal/guest"
	"drawbar/internal/sandbox"
	"drawbar/internal/upstream"
)

// seatbeltWalls are the walls on macOS. Any user of the machine can connect
// to the proxy's port there, so it takes a token that only this command gets.
type seatbeltWalls struct {
	box      *sandbox.Seatbelt
	listener net.Listener
	token    string
	ports    sandbox.Ports
}

func openSeatbelt(launcher string) (walls, error) {
	box, err := sandbox.NewSeatbelt(launcher)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the proxy's port: %w", err), box.Close())
	}
	return &seatbeltWalls{box: box, listener: listener, token: rand.Text()}, nil
}

func (w *seatbeltWalls) site() site {
	return site{path: w.box.Path, homeMoves: true, token: w.token, proxyURL: "http://drawbar:" + w.token + "@" + w.listener.Addr().String()}
}

func (w *seatbeltWalls) build(f *firewall, j job, spec sandbox.Spec) (box, error) {
	w.ports = sandbox.Ports{
		Proxy:   w.listener.Addr().(*net.TCPAddr).AddrPort().Port(),
		Host:    distinct(j.hostPorts, f.settings.Sandbox.HostPorts),
		Publish: distinct(j.publish, f.settings.Sandbox.Publish),
	}
	for _, port := range w.ports.Host {
		if err := upstream.ReservedIn(f.dirs.State).Check(port); err != nil {
			return nil, fmt.Errorf("let in the host's port %d: %w", port, err)
		}
	}
	for _, port := range w.ports.Publish {
		if err := unused(port); err != nil {
			return nil, fmt.Errorf("publish port %d: %w", port, err)
		}
	}
	go func() { _ = f.proxy.ServeProxy(w.listener) }() // ends when the listener is closed
	return w.box, w.box.Build(spec, w.ports)
}

// unused matters because the command may connect to a port that it publishes, whoever listens there.
// It listens twice, since macOS lets one address be taken beside a listener on all.
func unused(port uint16) error {
	for _, host := range []string{"127.0.0.1", ""} {
		listener, err := net.Listen("tcp", address(host, port))
		if err != nil {
			return err
		}
		_ = listener.Close()
	}
	return nil
}

// environ leaves only the opened ports out of the proxy, so that it judges the rest of the host's loopback.
func (w *seatbeltWalls) environ(env []string) []string {
	var direct []string
	for _, port := range distinct(w.ports.Host, w.ports.Publish) {
		direct = append(direct, address("localhost", port), address("127.0.0.1", port))
	}
	at, except := w.site(), strings.Join(direct, ",")
	return lastWins(slices.Concat(env,
		guest.ProxyEnv(at.proxyURL, at.path(sandbox.CAFile), at.path(sandbox.BundleFile), at.path(insideTrustStore)),
		[]string{"NO_PROXY=" + except, "no_proxy=" + except, proxyVariable + "=" + at.proxyURL},
		// Claude Code and zsh write to /tmp whatever TMPDIR says.
		[]string{"TMPDIR=" + w.box.TempDir(), "CLAUDE_CODE_TMPDIR=" + w.box.TempDir(), "TMPPREFIX=" + w.box.TempDir() + "/zsh"}))
}

// follow has nothing to open: newly named hosts are reached through the proxy.
func (*seatbeltWalls) follow(*install) {}

// close frees the port last, so that the command cannot meet another program there.
func (w *seatbeltWalls) close() { _, _ = w.box.Close(), w.listener.Close() }
