// Package vault keeps real credentials on the host. A client gets a decoy for
// each; [Vault.Swap] trades it for the real one on the way to that credential's
// own hosts, and [Vault.Mask] trades it back in replies.
//
// No secret is written to disk. A Vault is safe for concurrent use.
package vault

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"drawbar/internal/flow"
)

// A Vault holds the credentials of one run.
type Vault struct {
	key []byte

	mu      sync.RWMutex
	keepers []Keeper
	named   map[string]*entry
	byDecoy map[string][]*entry // GH_TOKEN and GITHUB_TOKEN often share a secret, and so its decoy
	hidden  map[string][]hidden // by name, oldest first
	decoys  index               // every spelling of every decoy
	secrets index               // and of every secret
	realms  []realm
	told    map[string]time.Time // when the person last heard that a credential had failed

	minted    *lru.Cache[string, namedSecret] // by decoy; added to under mu
	displaced int
	conversed *lru.Cache[flow.Target, struct{}]
	issued    *lru.Cache[[sha256.Size]byte, struct{}]
	redirects *lru.Cache[[sha256.Size]byte, []string] // by where each leads, the decoys that it was an answer to
}

// An entry is a decoy and what it stands for. It never changes.
type entry struct {
	Credential
	decoy  string
	source *source // nil if the decoy is only watched

	minted   bool
	issuer   endpoint // of a minted refresh token
	unproven bool     // minted by a log-in that could have been to anybody's account
}

// Open gives each credential its decoy. Decoys depend only on the credential and on
// a key kept in stateDir, made on first use, so every process of one install agrees.
func Open(stateDir string, credentials []Credential) (*Vault, error) {
	key, err := loadKey(stateDir)
	if err != nil {
		return nil, err
	}
	v := &Vault{
		key: key, named: map[string]*entry{}, byDecoy: map[string][]*entry{}, hidden: map[string][]hidden{},
		decoys: index{anyCase: true}, told: map[string]time.Time{},
	}
	// Only a size below one fails.
	v.minted, _ = lru.NewWithEvict(maxMinted, v.displace)
	v.conversed, _ = lru.New[flow.Target, struct{}](maxConversed)
	v.issued, _ = lru.New[[sha256.Size]byte, struct{}](maxIssued)
	v.redirects, _ = lru.New[[sha256.Size]byte, []string](maxRedirects)
	for _, c := range credentials {
		if v.Decoy(c.Name) != "" {
			return nil, fmt.Errorf("two credentials are named %q", c.Name)
		}
		if _, err := v.Put(c); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Put adds a credential, or replaces the one of its name. The old secret stays masked,
// and the old decoy, which a client may still hold, stands for the new secret.
func (v *Vault) Put(c Credential) (decoy string, err error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	e := &entry{Credential: c, decoy: v.decoyOf(c.Secret.Reveal()), source: &source{secret: c.Secret}}
	if c.Like != "" || c.Fetch != nil {
		e.decoy = v.DecoyFor(c.Name, c.Like)
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	if old := v.named[c.Name]; old != nil {
		for decoy, entries := range v.byDecoy {
			if i := slices.IndexFunc(entries, func(e *entry) bool { return e.source == old.source }); i >= 0 {
				entries[i] = &entry{Credential: c, decoy: decoy, source: e.source}
			}
		}
	}
	v.named[c.Name] = e
	if !slices.ContainsFunc(v.byDecoy[e.decoy], func(known *entry) bool { return known.source == e.source }) {
		v.enter(e)
	}
	v.hide(c.Name, c.Secret, e.decoy)
	return e.decoy, nil
}

func (v *Vault) enter(e *entry) {
	if len(v.byDecoy[e.decoy]) == 0 {
		v.decoys.add(decoyPatterns(e.decoy))
	}
	v.byDecoy[e.decoy] = append(v.byDecoy[e.decoy], e)
}

// Decoy returns the decoy of the named credential, or "" if there is none.
func (v *Vault) Decoy(name string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if e := v.named[name]; e != nil {
		return e.decoy
	}
	return ""
}

// IsDecoy reports whether text is exactly a decoy that the vault swaps or watches.
func (v *Vault) IsDecoy(text string) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return len(v.byDecoy[text]) > 0
}

// Env returns NAME=decoy for every variable of every credential, sorted.
func (v *Vault) Env() []string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	var env []string
	for _, e := range v.named {
		for _, name := range e.Env {
			env = append(env, name+"="+e.decoy)
		}
	}
	slices.Sort(env)
	return env
}

// Format implements fmt.Formatter, so that printing a vault shows nothing in it.
func (v *Vault) Format(f fmt.State, _ rune) { fmt.Fprint(f, "a vault") }
