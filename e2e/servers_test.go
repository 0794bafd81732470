//go:build e2e

package e2e

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"strings"

	"drawbar/internal/fakenet"
)

// serve makes handler the server behind the given hosts, and returns the [network]
// table that leads there. More keys may be appended.
func (u *user) serve(handler http.Handler, hosts ...string) string {
	internet := fakenet.New(u.T, handler)
	u.write("~/upstream.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: internet.Root.Raw})))
	var routes []string
	for _, host := range hosts {
		routes = append(routes, fmt.Sprintf("%q = %q, %q = %q", host+":443", internet.TLSAddr, host+":80", internet.PlainAddr))
	}
	return fmt.Sprintf("[network]\nextra_ca = [\"~/upstream.pem\"]\nconnect_to = { %s }\n", strings.Join(routes, ", "))
}

func (u *user) freePort() string {
	listener := fakenet.Listen(u.T)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) }
}
