package upstream

import (
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"drawbar/internal/flow"
)

func TestOnlyARequestOverTLSReadsTheSystemsRoots(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, read := New(Options{}), errors.New("read")
	defer client.Close()
	client.systemRoots = func() (*x509.CertPool, error) { return nil, read }
	for scheme, want := range map[string]error{"http": nil, "https": read} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, scheme+"://"+server.Listener.Addr().String(), nil)
		target, _ := flow.TargetOf(request.URL)
		reply, err := client.Send(request, target, Reach{Any: true})
		if err == nil {
			_ = reply.Body.Close()
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", scheme, err, want)
		}
	}
}
