package upstream

import (
	"crypto/rand"
	"crypto/tls"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Certificates holds client certificates, each behind a ticket. A request that has
// a ticket as its bearer token is sent with the certificate instead. So the vault treats
// a certificate like any secret: it swaps a decoy for the ticket, for the right hosts only.
//
// The zero value is ready, and safe for concurrent use.
type Certificates struct {
	mu       sync.Mutex
	byTicket map[string]*identity
}

type identity struct {
	owner       string
	certificate tls.Certificate
	token       string
}

// Add returns the ticket for owner's certificate, and for a bearer token to go with it
// unless that is "". The ticket stays the same while they do.
func (c *Certificates) Add(owner string, certificate tls.Certificate, token string) (ticket string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ticket, known := range c.byTicket {
		if known.owner == owner && known.token == token && slices.EqualFunc(known.certificate.Certificate, certificate.Certificate, slices.Equal) {
			return ticket
		}
	}
	if c.byTicket == nil {
		c.byTicket = map[string]*identity{}
	}
	ticket = rand.Text()
	c.byTicket[ticket] = &identity{owner, certificate, token}
	return ticket
}

// redeem returns r without its ticket, and whose it was; or r as it is, and nil.
func (c *Certificates) redeem(r *http.Request) (*http.Request, *identity) {
	if c == nil {
		return r, nil
	}
	_, ticket, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	c.mu.Lock()
	id := c.byTicket[ticket]
	c.mu.Unlock()
	if id == nil {
		return r, nil
	}
	r = r.Clone(r.Context())
	if r.Header.Del("Authorization"); id.token != "" {
		r.Header.Set("Authorization", "Bearer "+id.token)
	}
	return r, id
}

// present ignores the authorities that the server lists, as kubectl does.
func (id *identity) present(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	return &id.certificate, nil
}
