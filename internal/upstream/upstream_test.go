package upstream

import (
	"crypto/rand"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
)

func hello(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto+" "+r.Host) }

func get(c *Client, rawURL string, reach Reach, headers ...string) (string, error) {
	r, _ := http.NewRequest(http.MethodGet, rawURL, nil)
	r.ProtoMajor = 2
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	target, _ := flow.TargetOf(r.URL)
	reply, err := c.Send(r, target, reach)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return string(text), err
}

func trusting(internet *fakenet.Internet) Options {
	return Options{Network: internet, ExtraCA: []*x509.Certificate{internet.Root}}
}

func TestAnHTTP1ClientGetsHTTP2OnlyForSmallRequestsThatOverlap(t *testing.T) {
	client := New(trusting(fakenet.New(t, http.HandlerFunc(hello))))
	for _, c := range []struct{ client, others, size, want int }{
		{1, 0, 10, 1}, {1, 1, 10, 2}, {1, 1, bulkUpload + 1, 1}, {2, 0, 10, 2}, {2, 1, bulkUpload + 1, 2}, {1, 0, -1, 2},
	} {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://a.example", io.LimitReader(rand.Reader, int64(c.size)))
		r.ProtoMajor, r.ContentLength = c.client, int64(c.size)
		client.sending.Store(int64(c.others))
		reply, err := client.Send(r, flow.Target{Host: "a.example", Port: 443, TLS: true}, Reach{})
		if err != nil {
			t.Fatal(err)
		}
		if _ = reply.Body.Close(); reply.ProtoMajor != c.want {
			t.Errorf("%+v: went as %s", c, reply.Proto)
		}
	}
}

func TestANameThatLeadsInsideIsNotDialled(t *testing.T) {
	internet := fakenet.New(t, http.HandlerFunc(hello))
	client := New(trusting(internet))
	for _, address := range []string{"127.0.0.1", "10.0.0.7", "169.254.0.9", "fd00::1", fakenet.OwnAddress.String()} {
		internet.Point("inside.example", address)
		_, err := get(client, "https://inside.example", Reach{})
		if private, ok := errors.AsType[*PrivateAddressError](err); !ok || private.Address.String() != address {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTheRealDiallerAsksBeforeItConnects(t *testing.T) {
	internet := fakenet.New(t, http.HandlerFunc(hello))
	client := New(Options{})
	if _, err := get(client, "http://"+internet.PlainAddr, Reach{}); !errors.As(err, new(*PrivateAddressError)) {
		t.Errorf("got %v", err)
	}
	if _, err := get(client, "http://"+internet.PlainAddr, Reach{Any: true}); err != nil {
		t.Error(err)
	}
}

func TestAnApprovedAddressIsPinnedAndItsConnectionIsNotShared(t *testing.T) {
	internet := fakenet.New(t, http.HandlerFunc(hello))
	client := New(trusting(internet))
	internet.Point("inside.example", "169.254.0.9")
	if _, err := get(client, "https://inside.example", Reach{Address: netip.MustParseAddr("10.0.0.7")}); err != nil {
		t.Fatal(err)
	}
	if got := internet.Lookups(); !slices.Equal(got, []string{"10.0.0.7:443"}) {
		t.Errorf("dialled %q", got)
	}
	if _, err := get(client, "https://inside.example", Reach{}); !errors.As(err, new(*PrivateAddressError)) {
		t.Errorf("a later request got %v", err)
	}
}

func TestCertificatesAreVerifiedAndAClustersCACountsForItAlone(t *testing.T) {
	internet := fakenet.New(t, http.HandlerFunc(hello))
	client := New(Options{Network: internet, Trust: []Trust{{Host: flow.HostPattern{Host: "kube.example"}, Roots: []*x509.Certificate{internet.Root}}}})
	if _, err := get(client, "https://kube.example", Reach{}); err != nil {
		t.Error(err)
	}
	if _, err := get(client, "https://other.example", Reach{}); !errors.As(err, new(x509.UnknownAuthorityError)) {
		t.Errorf("got %v", err)
	}
}

func TestARerouteMayBePrivateAndKeepsTheName(t *testing.T) {
	internet := fakenet.New(t, http.HandlerFunc(hello))
	options := trusting(internet)
	options.ConnectTo = []Reroute{{From: flow.HostPattern{Host: "api.example"}, To: "10.0.0.7:8443"}}
	got, err := get(New(options), "https://api.example", Reach{})
	if got != "HTTP/2.0 api.example" || !slices.Equal(internet.Lookups(), []string{"10.0.0.7:8443"}) {
		t.Errorf("got %q, %v through %q", got, err, internet.Lookups())
	}
}

func TestUpgradesGoOverHTTP1(t *testing.T) {
	client := New(trusting(fakenet.New(t, http.HandlerFunc(hello))))
	_, _ = get(client, "https://kube.example", Reach{})
	if got, err := get(client, "https://kube.example", Reach{}, "Connection", "Upgrade", "Upgrade", "SPDY/3.1"); got != "HTTP/1.1 kube.example" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACompanyProxyIsLoggedInToAndItsRefusalIsNamed(t *testing.T) {
	var internet *fakenet.Internet
	internet = fakenet.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodConnect:
			hello(w, r)
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6cmlnaHQ=":
			w.WriteHeader(http.StatusProxyAuthRequired)
		default:
			near, _, _ := http.NewResponseController(w).Hijack()
			far, _ := net.Dial("tcp", internet.TLSAddr)
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(near, far)
		}
	}))
	internet.Point("proxy.corp.example", "10.0.0.1")
	through := func(password string) (string, error) {
		options := trusting(internet)
		options.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://me:" + password + "@proxy.corp.example") }
		return get(New(options), "https://api.example", Reach{})
	}
	if got, err := through("right"); got != "HTTP/2.0 api.example" || !slices.Equal(internet.Lookups(), []string{"proxy.corp.example:80"}) {
		t.Errorf("got %q, %v through %q", got, err, internet.Lookups())
	}
	if _, err := through("wrong"); err == nil || !strings.Contains(err.Error(), "company proxy at proxy.corp.example answered 407") {
		t.Errorf("got %v", err)
	}
}
