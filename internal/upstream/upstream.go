// Package upstream sends requests to their servers. It always verifies
// certificates, and judges the address that it dials as well as the name.
package upstream

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/flow"
)

const bulkUpload, bulkRead = 64 << 10, 512 << 10

// Options says how servers are reached. The zero value dials them directly.
type Options struct {
	ExtraCA      []*x509.Certificate
	Trust        []Trust
	ConnectTo    []Reroute
	Certificates *Certificates // may be nil
	// Proxy returns the company proxy for a URL, or nil for none.
	Proxy   func(*url.URL) (*url.URL, error)
	Network Network // the machine's own if nil
	// Reserved ports are refused whatever the reach, and whichever route leads to them.
	Reserved Reserved
}

// Trust is a private CA that counts for one host only, in place of the system's.
type Trust struct {
	Host       flow.HostPattern
	Roots      []*x509.Certificate
	ServerName string // the name to verify, if it is not the host's
}

// A Reroute dials To in place of From. The certificate must still be From's.
type Reroute struct {
	From flow.HostPattern
	To   string
}

// Reach says which addresses that are not public may be dialled. The zero value allows none.
type Reach struct {
	Any     bool
	Address netip.Addr // this one, and no other address at all
}

// A Client keeps connections to servers. It is safe for concurrent use.
type Client struct {
	options     Options
	systemRoots func() (*x509.CertPool, error)

	sending atomic.Int64 // requests that have no reply yet

	mu    sync.Mutex
	pools map[poolKey]*http.Transport
}

// A poolKey keeps apart the connections that were made under different rules:
// one that a person allowed must not be reused by a request that nobody allowed.
type poolKey struct {
	reach  Reach
	trust  int // in Options.Trust, or -1
	dialAt string
	proxy  string
	http1  bool
	single bool      // a connection carries one request
	noTLS  bool      // neither to the server nor to a proxy, so no roots need be read
	client *identity // a connection keeps the rights of its certificate
}

// New returns a client.
func New(options Options) *Client {
	if options.Network == nil {
		options.Network = machine{}
	}
	return &Client{options: options, systemRoots: sync.OnceValues(x509.SystemCertPool), pools: map[poolKey]*http.Transport{}}
}

// Send sends r, whose URL names target. If target's name leads only to addresses
// beyond reach, the error is a [*PrivateAddressError] and r's body is unread.
func (c *Client) Send(r *http.Request, target flow.Target, reach Reach) (*http.Response, error) {
	key := poolKey{reach: reach, http1: betterOverHTTP1(r, c.sending.Add(1) == 1), single: needsNewConnection(r)}
	defer c.sending.Add(-1)
	r, key.client = c.options.Certificates.redeem(r)
	key.trust = slices.IndexFunc(c.options.Trust, func(t Trust) bool { return t.Host.Matches(target) })
	var proxy *url.URL
	if i := slices.IndexFunc(c.options.ConnectTo, func(r Reroute) bool { return r.From.Matches(target) }); i >= 0 {
		key.dialAt, key.reach = c.options.ConnectTo[i].To, Reach{Any: true}
	} else if c.options.Proxy != nil {
		var err error
		if proxy, err = c.options.Proxy(r.URL); err != nil {
			return nil, fmt.Errorf("choose the company proxy: %w", err)
		}
		if proxy != nil {
			// What we dial is the proxy. It resolves the name, out of our sight.
			key.proxy, key.reach = proxy.String(), Reach{Any: true}
		}
	}
	key.noTLS = r.URL.Scheme == "http" && (proxy == nil || proxy.Scheme == "http")
	pool, err := c.pool(key, proxy)
	if err != nil {
		return nil, err
	}
	reply, err := pool.RoundTrip(r)
	if err == nil && reply.ProtoMajor == 2 && reply.ContentLength > 4*bulkRead {
		// HTTP/2 tells the server of each read, so few large ones are cheaper.
		reply.Body = struct {
			io.Reader
			io.Closer
		}{bufio.NewReaderSize(reply.Body, bulkRead), reply.Body}
	}
	return reply, err
}

// betterOverHTTP1 knows that HTTP/2 has no Upgrade, and costs more for each byte. It pays where small
// requests share a connection, and for a body of no stated length, which may be one side of a two-way stream.
func betterOverHTTP1(r *http.Request, alone bool) bool {
	return r.Header.Get("Upgrade") != "" || r.ProtoMajor < 2 && r.ContentLength >= 0 && (alone || r.ContentLength > bulkUpload)
}

func (c *Client) pool(key poolKey, proxy *url.URL) (*http.Transport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pool, ok := c.pools[key]; ok {
		return pool, nil
	}
	config, err := c.tlsConfig(key.trust, key.noTLS)
	if err != nil {
		return nil, err
	}
	if key.client != nil {
		config.GetClientCertificate = key.client.present
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(!key.http1)
	pool := &http.Transport{
		DialContext:            dialler{network: c.options.Network, closed: c.options.Reserved, reach: key.reach, at: key.dialAt}.dial,
		Proxy:                  http.ProxyURL(proxy),
		OnProxyConnectResponse: explainProxyRefusal,
		TLSClientConfig:        config,
		Protocols:              &protocols,
		DisableCompression:     true,
		DisableKeepAlives:      key.single,
		TLSHandshakeTimeout:    30 * time.Second,
		ExpectContinueTimeout:  time.Second,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    256,
		// A laptop that slept leaves dead connections, and HTTP/2 would put every request on one.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	c.pools[key] = pool
	return pool, nil
}

func (c *Client) tlsConfig(trust int, unused bool) (*tls.Config, error) {
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	var roots []*x509.Certificate
	if trust >= 0 {
		roots, config.ServerName = c.options.Trust[trust].Roots, c.options.Trust[trust].ServerName
	}
	if len(roots) > 0 || unused {
		config.RootCAs = x509.NewCertPool()
	} else {
		system, err := c.systemRoots()
		if err != nil {
			return nil, fmt.Errorf("load the system's certificates: %w", err)
		}
		config.RootCAs = system.Clone()
	}
	for _, root := range slices.Concat(roots, c.options.ExtraCA) {
		config.RootCAs.AddCert(root)
	}
	return config, nil
}

// LoadRoots reads the system's certificates ahead of the first request, which reports any failure.
func (c *Client) LoadRoots() { _, _ = c.systemRoots() }

// Close drops the idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pool := range c.pools {
		pool.CloseIdleConnections()
	}
}
