package selftest

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
)

// Proxied returns a transport that goes by the variables alone. Go's own sends nothing for
// loopback to a proxy, and on macOS ignores SSL_CERT_FILE; neither will do under Seatbelt.
func Proxied() *http.Transport {
	roots := x509.NewCertPool()
	bundle, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE")) // without it, no server is trusted
	roots.AppendCertsFromPEM(bundle)
	return &http.Transport{
		Proxy:           func(*http.Request) (*url.URL, error) { return url.Parse(os.Getenv("HTTPS_PROXY")) },
		TLSClientConfig: &tls.Config{RootCAs: roots},
	}
}
