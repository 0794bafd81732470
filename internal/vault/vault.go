// Package vault keeps real credentials on the host. A client gets a decoy for
// each; [Vault.Swap] trades it for the real one on the way to that credential's
// own hosts, and [Vault.Mask] trades it back in replies.
//
// No secret is written to disk. A Vault is safe for concurrent use.
package vault

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/flow"
)

// A Credential is a secret and the places where it may go.
type Credential struct {
	Name   string   // what the person calls it; unique in a vault
	Env    []string // the variables that hold its decoy
	Secret Secret
	Hosts  flow.Hosts // where it may go over TLS
	// UnsafePlainHosts is where it may go without TLS, because the user's own base URL says so.
	UnsafePlainHosts flow.Hosts
	// Query names the query parameters that carry it, such as Google's "key".
	Query []string
	// Custom marks a service whose conventions we do not know. Any header or
	// query parameter that is named like a credential carries it.
	Custom bool
}

// Check reports why the credential cannot be used, if it cannot.
func (c Credential) Check() error {
	switch secret := c.Secret.reveal(); {
	case secret == "":
		return fmt.Errorf("credential %q is empty", c.Name)
	case len(secret) > maxSecret:
		return fmt.Errorf("credential %q is longer than %d bytes", c.Name, maxSecret)
	case strings.ContainsFunc(secret, unicode.IsControl):
		return fmt.Errorf("credential %q holds a line break or control character, which no header can carry", c.Name)
	}
	return nil
}

const maxSecret = 32 << 10

func (c *Credential) mayGoTo(t flow.Target) bool {
	if t.TLS {
		return c.Hosts.Match(t)
	}
	return c.UnsafePlainHosts.Match(t)
}

// A Vault holds the credentials of one run.
type Vault struct {
	key     []byte
	entries []*entry
	masker  *masker
}

// An entry is one secret. GH_TOKEN and GITHUB_TOKEN often share one, and so its decoy.
type entry struct {
	secret      Secret
	decoy       string
	credentials []Credential
}

// Open gives each credential its decoy. Decoys depend only on the secret and on
// a key kept in stateDir, made on first use, so every process of one install agrees.
func Open(stateDir string, credentials []Credential) (*Vault, error) {
	key, err := loadKey(stateDir)
	if err != nil {
		return nil, err
	}
	v := &Vault{key: key}
	for _, c := range credentials {
		if err := c.Check(); err != nil {
			return nil, err
		}
		if v.Decoy(c.Name) != "" {
			return nil, fmt.Errorf("two credentials are named %q", c.Name)
		}
		v.add(c)
	}
	v.masker = newMasker(masksFor(v.entries))
	return v, nil
}

func (v *Vault) add(c Credential) {
	decoy := makeDecoy(v.key, c.Secret.reveal())
	if i := slices.IndexFunc(v.entries, func(e *entry) bool { return e.decoy == decoy }); i >= 0 {
		v.entries[i].credentials = append(v.entries[i].credentials, c)
		return
	}
	v.entries = append(v.entries, &entry{secret: c.Secret, decoy: decoy, credentials: []Credential{c}})
}

// Decoy returns the decoy of the named credential, or "" if there is none.
func (v *Vault) Decoy(name string) string {
	for _, e := range v.entries {
		for _, c := range e.credentials {
			if c.Name == name {
				return e.decoy
			}
		}
	}
	return ""
}

// Env returns NAME=decoy for every variable of every credential, sorted.
func (v *Vault) Env() []string {
	var env []string
	for _, e := range v.entries {
		for _, c := range e.credentials {
			for _, name := range c.Env {
				env = append(env, name+"="+e.decoy)
			}
		}
	}
	slices.Sort(env)
	return env
}

// Format implements fmt.Formatter, so that printing a vault shows nothing in it.
func (v *Vault) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "vault of %d secrets", len(v.entries)) }
