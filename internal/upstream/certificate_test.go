package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"drawbar/internal/fakenet"
)

func TestACertificateIsPresentedOnlyForItsTicket(t *testing.T) {
	authority, root := fakenet.Authority(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, leaf := range r.TLS.PeerCertificates[:min(1, len(r.TLS.PeerCertificates))] {
			fmt.Fprint(w, leaf.DNSNames)
		}
		fmt.Fprint(w, r.Header["Authorization"])
	}))
	server.TLS, server.EnableHTTP2 = &tls.Config{ClientAuth: tls.RequestClientCert}, true
	server.StartTLS()
	defer server.Close()

	certificates := &Certificates{}
	ticket := func(name, token string) string {
		certificate, err := authority.Issue(name)
		if err != nil {
			t.Fatal(err)
		}
		ticket := certificates.Add(name, *certificate, token)
		if again := certificates.Add(name, *certificate, token); again != ticket {
			t.Errorf("one certificate has two tickets")
		}
		return ticket
	}
	client := New(Options{ExtraCA: []*x509.Certificate{root, server.Certificate()}, Certificates: certificates})
	for _, c := range [][2]string{
		{"Bearer " + ticket("ada.example", ""), "[ada.example][]"},
		{"Bearer other", "[Bearer other]"},
		{"Bearer " + ticket("bob.example", "his"), "[bob.example][Bearer his]"},
	} {
		if got, err := get(client, server.URL, Reach{Any: true}, "Authorization", c[0]); got != c[1] {
			t.Errorf("got %q, %v; want %q", got, err, c[1])
		}
	}
}
