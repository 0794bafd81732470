package sandbox

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

func TestHostListenersAreOutOfReach(t *testing.T) {
	h := newHost(t)
	h.wantRefused("connection refused",
		"$PROBE dial tcp "+h.listen("tcp", "127.0.0.1:0").Addr().String(),
		"$PROBE dial unix "+h.listen("unix", "@"+h.top).Addr().String())
	h.wantRefused("no such file", "$PROBE dial unix "+h.listen("unix", h.path("home/agent.sock")).Addr().String())
	h.want(`tail -n +2 /proc/net/route; grep -qF 127.0.0.2 /proc/net/fib_trie && echo second address`, "second address")
}

func TestHostSocketsInShownFoldersAreMasked(t *testing.T) {
	h := newHost(t)
	h.ReadOnly = append(h.ReadOnly, h.mkdir("tools"))
	h.listen("unix", h.path("tools/with space.sock"))
	h.listen("unix", h.path("home/src/app/db.sock"))
	// The kernel's table knows this one only by the name that it was bound to.
	h.listen("unix", h.path("bound.sock"))
	check(os.Rename(h.path("bound.sock"), h.path("home/src/app/moved.sock")))
	h.wantRefused("connection refused", `$PROBE dial unix "$TOP/tools/with space.sock"`, `$PROBE dial unix db.sock`, `$PROBE dial unix moved.sock`)
}

func TestAnAbandonedSocketCanBeReplaced(t *testing.T) {
	h := newHost(t)
	h.want(`$PROBE listen unix dev.sock`, "ok")
	h.want(`rm dev.sock && $PROBE listen unix dev.sock`, "ok")
}

func TestCurlReachesTheParentByNameAndTrustsTheCA(t *testing.T) {
	h := newHost(t)
	cert := selfSigned("Test CA")
	h.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]})
	s := h.build()
	queries := must(s.ListenPacket("127.0.0.1:53"))
	defer queries.Close()
	go answerWith(queries, [4]byte{127, 9, 9, 9})
	// Low ports can be opened after the start as well.
	j := h.start(s, fmt.Sprintf(`read line; url=https://service.test/; curl -sS $url; curl -sS --cacert %s $url; curl -sS --cacert %s $url`, CAFile, BundleFile))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.Context().Value(http.LocalAddrContextKey))
	})}
	defer server.Close()
	listener := tls.NewListener(must(s.Listen(":443")), &tls.Config{Certificates: []tls.Certificate{cert}})
	go func() { _ = server.Serve(listener) }()
	j.send("\n")
	if got := j.rest(); got+"\n" != strings.Repeat("127.9.9.9:443\n", 3) {
		t.Errorf("curl printed %q", got)
	}
}

func TestTheCAGetsOpenSSLsHashedName(t *testing.T) {
	cert := selfSigned("Drawbar  Test CA", "  Drawbar   É")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]})
	files := must(trustFiles(append(ca, ca...), filepath.Clean))
	// The hash is what "openssl x509 -subject_hash" prints for this subject.
	for _, path := range []string{"/etc/ssl/certs/941d6c78.0", "/etc/ssl/certs/941d6c78.1"} {
		if string(files[path]) != string(ca) {
			t.Errorf("%s holds %q", path, files[path])
		}
	}
}

func TestDialReachesAServerInside(t *testing.T) {
	h := newHost(t)
	s := h.build()
	if _, err := s.Dial(t.Context(), "127.0.0.1:3000"); !errors.Is(err, unix.ECONNREFUSED) {
		t.Errorf("before the server is up: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Dial(cancelled, "127.0.0.1:3000"); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if _, err := s.Dial(t.Context(), "service.test:3000"); err == nil || !strings.Contains(err.Error(), "sandbox address") {
		t.Errorf("by name: %v", err)
	}
	h.start(s, `$PROBE greet 127.0.0.1:3000`).await("listening")
	conn := must(s.Dial(t.Context(), "localhost:3000"))
	defer conn.Close()
	if got := string(must(io.ReadAll(conn))); got != "hello" {
		t.Errorf("read %q", got)
	}
}

func TestAnEndedSandboxNeverFallsBackToTheHostsNetwork(t *testing.T) {
	h := newHost(t)
	s := h.build()
	check(s.Close())
	if _, err := s.Dial(t.Context(), h.listen("tcp", "127.0.0.1:0").Addr().String()); !errors.Is(err, errEnded) {
		t.Errorf("Dial: %v", err)
	}
	if _, err := s.Listen("127.0.0.1:0"); !errors.Is(err, errEnded) {
		t.Errorf("Listen: %v", err)
	}
}

func selfSigned(name string, organization ...string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: organization}, DNSNames: []string{"service.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	return tls.Certificate{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, template, public, private))}, PrivateKey: private}
}

func answerWith(queries net.PacketConn, address [4]byte) {
	for buffer := make([]byte, 1500); ; {
		n, from, err := queries.ReadFrom(buffer)
		var m dnsmessage.Message
		if err != nil || m.Unpack(buffer[:n]) != nil {
			return
		}
		m.Response, m.RecursionAvailable = true, true
		if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address}}}
		}
		_, _ = queries.WriteTo(must(m.Pack()), from)
	}
}
