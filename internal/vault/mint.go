package vault

import (
	"crypto/sha256"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// The tokens that servers hand out are short-lived and without number, so only those used last are kept.
const (
	maxMinted      = 1024 // several batches of Git LFS
	maxMintedHosts = 64
	maxIssued      = 8192
)

var webToken = lazy.Regexp(`(eyJ[\w-]+\.[\w-]+\.)([\w-]{20,})`)

// Mint returns a decoy for a token that a server has given in exchange for a real credential.
// It is swapped, masked and watched like any other, until many newer ones have displaced it.
func (v *Vault) Mint(c Credential) (decoy string, err error) {
	return v.mint(&entry{Credential: c})
}

func (v *Vault) mint(e *entry) (string, error) {
	if err := e.Check(); err != nil {
		return "", err
	}
	// Clients read a web token's claims, and only its signature is secret.
	public, secret := "", e.Secret.Reveal()
	if parts := webToken().FindStringSubmatch(secret); parts != nil && parts[0] == secret {
		public, secret = parts[1], parts[2]
	}
	standIn := makeDecoy(keyedHash(v.key, "minted decoy", e.Secret.Reveal()), secret)
	e.decoy, e.source, e.minted = public+standIn, &source{secret: e.Secret}, true

	v.mu.Lock()
	defer v.mu.Unlock()
	if known := v.byDecoy[e.decoy]; len(known) > 0 {
		e.Hosts, e.UnsafePlainHosts = union(e.Hosts, known[0].Hosts), union(e.UnsafePlainHosts, known[0].UnsafePlainHosts)
		known[0] = e
		v.minted.Get(e.decoy)
		return e.decoy, nil
	}
	v.enter(e)
	h := namedSecret{e.Name, hidden{NewSecret(secret), standIn}}
	if !maskable(secret) || slices.ContainsFunc(v.secrets.find([]byte(secret)), func(m match) bool { return len(m.text) == len(secret) }) {
		h = namedSecret{} // it is a word, or has a decoy already
	}
	v.secrets.add(h.patterns(h.name))
	v.minted.Add(e.decoy, h)
	return e.decoy, nil
}

type namedSecret struct {
	name string
	hidden
}

// displace forgets a minted token. Its patterns go later, with many others.
func (v *Vault) displace(decoy string, _ namedSecret) {
	delete(v.byDecoy, decoy)
	if v.displaced++; v.displaced%(maxMinted/2) == 0 {
		v.indexSecrets()
		v.decoys = index{anyCase: true}
		for decoy := range v.byDecoy {
			v.decoys.add(decoyPatterns(decoy))
		}
	}
}

func union(hosts, more flow.Hosts) flow.Hosts {
	hosts = slices.Clone(hosts)
	for _, host := range more {
		if len(hosts) < maxMintedHosts && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// allow lets c go to t.
func (c *Credential) allow(t flow.Target) {
	if t.TLS {
		c.Hosts = union(flow.Hosts{flow.Exactly(t)}, c.Hosts)
	} else {
		c.UnsafePlainHosts = union(flow.Hosts{flow.Exactly(t)}, c.UnsafePlainHosts)
	}
}

// noteIssued records that the client was given token, in the clear, for use at t's site.
func (v *Vault) noteIssued(t flow.Target, token string) {
	if token != "" {
		v.issued.Add(issuedKey(t, token), struct{}{})
	}
}

func (v *Vault) wasIssued(t flow.Target, token string) bool {
	if token == "" || v.issued.Len() == 0 {
		return false
	}
	_, issued := v.issued.Get(issuedKey(t, token))
	return issued
}

func issuedKey(t flow.Target, token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(siteOf(t) + " " + token))
}

// presigned returns the access key id and the signature of a URL that is signed in AWS's way.
func presigned(u *url.URL) (id, signature string) {
	if !strings.Contains(u.RawQuery, "Signature=") {
		return "", ""
	}
	query := u.Query()
	if id, _, _ = strings.Cut(query.Get("X-Amz-Credential"), "/"); id != "" {
		return id, query.Get("X-Amz-Signature")
	}
	if id = query.Get("AWSAccessKeyId"); id != "" {
		return id, query.Get("Signature")
	}
	return "", ""
}

// NoteLink records that a guarded service has pointed the client to link. If that is
// a signed URL, its signer is the service and no stranger.
func (v *Vault) NoteLink(link string) {
	if u, t, ok := parseLink(link); ok {
		_, signature := presigned(u)
		v.noteIssued(t, signature)
	}
}
