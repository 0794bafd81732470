// Package ca is the certificate authority of one install. Its key never leaves
// the state folder, and nothing but the sandbox and clients of `serve` trusts it.
package ca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/netip"
	"path/filepath"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"software.sslmate.com/src/go-pkcs12"

	"drawbar/internal/statefile"
)

const (
	rootLife = 10 * 365 * 24 * time.Hour
	leafLife = 30 * 24 * time.Hour
	// A client in a virtual machine may have a clock that lags.
	backdate  = 24 * time.Hour
	maxLeaves = 4096
)

// An Authority issues a certificate for any host. It is safe for concurrent use.
type Authority struct {
	root    tls.Certificate
	leafKey *ecdsa.PrivateKey
	leaves  *lru.Cache[string, *tls.Certificate]
	now     func() time.Time
}

// Open returns the authority kept in stateDir, made on first use.
func Open(stateDir string) (*Authority, error) { return open(stateDir, time.Now) }

func open(stateDir string, now func() time.Time) (*Authority, error) {
	path := filepath.Join(stateDir, "ca-key.pem")
	stored, err := statefile.ReadOrCreate(path, func() ([]byte, error) { return newRoot(now()) })
	if err != nil {
		return nil, fmt.Errorf("open the certificate authority: %w\nhint: set DRAWBAR_HOME to a folder that you can write", err)
	}
	root, err := tls.X509KeyPair(stored, stored)
	if err == nil && now().After(root.Leaf.NotAfter) {
		err = fmt.Errorf("it expired on %s", root.Leaf.NotAfter.Format(time.DateOnly))
	}
	if err != nil {
		return nil, fmt.Errorf("open the certificate authority in %s: %w\nhint: delete that file to get a new one", path, err)
	}
	leafKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	leaves, err := lru.New[string, *tls.Certificate](maxLeaves)
	return &Authority{root: root, leafKey: leafKey, leaves: leaves, now: now}, err
}

// newRoot returns a certificate and its key in one file, so that they cannot part.
func newRoot(now time.Time) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Drawbar"}, CommonName: "Drawbar CA " + rand.Text()[:8]},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(rootLife),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return append(certificatePEM(certificate), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), nil
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// PEM returns the authority's certificate.
func (a *Authority) PEM() []byte { return certificatePEM(a.root.Leaf.Raw) }

// JavaTrustStore returns the certificate as a PKCS #12 file with no password.
func (a *Authority) JavaTrustStore() ([]byte, error) {
	return pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{a.root.Leaf}, "")
}

// Issue returns a certificate for host, which flow.ParseHost has normalised.
func (a *Authority) Issue(host string) (*tls.Certificate, error) {
	now := a.now()
	if leaf, ok := a.leaves.Get(host); ok && now.Add(leafLife/2).Before(leaf.Leaf.NotAfter) {
		return leaf, nil
	}
	template := &x509.Certificate{
		// A common name holds 64 characters at most, and clients go by the names below.
		Subject:   pkix.Name{Organization: []string{"Drawbar"}, CommonName: host[:min(len(host), 64)]},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(leafLife),
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		template.IPAddresses = append(template.IPAddresses, ip.AsSlice())
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.root.Leaf, a.leafKey.Public(), a.root.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("issue a certificate for %q: %w", host, err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("issue a certificate for %q: %w", host, err)
	}
	leaf := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey, Leaf: parsed}
	a.leaves.Add(host, leaf)
	return leaf, nil
}
