package vault

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"drawbar/internal/flow"
)

// A Credential is a secret and the places where it may go.
type Credential struct {
	Name   string   // what the person calls it; unique in a vault
	Env    []string // the variables that hold its decoy
	Secret Secret
	// Fetch gets the secret, and says when it expires (zero if that is not known). It is called
	// on first use unless Secret is set, once however many requests wait, and again when the
	// secret has expired or the server answers 401. Its error is shown, so it holds no secret.
	Fetch func(context.Context) (Secret, time.Time, error) `json:"-"`
	// Like is an example of the secret's form. With it, or with Fetch, the decoy derives
	// from Name, and so outlasts a change of the secret.
	Like string
	// Login is how to log in again, as an order: "run `gh auth login`".
	Login string

	Hosts flow.Hosts // where it may go over TLS
	// UnsafePlainHosts is where it may go without TLS, because the user's own base URL says so.
	UnsafePlainHosts flow.Hosts
	// Headers names further headers that carry it, besides the usual ones.
	Headers []string
	// AuthorizationOnly keeps it out of the other usual headers. A server that does not read
	// them may pass them on, as Kubernetes does to a pod.
	AuthorizationOnly bool
	// Query names the query parameters that carry it, such as Google's "key".
	Query []string
	// Custom marks a service whose conventions we do not know. Any header or
	// query parameter that is named like a credential carries it.
	Custom bool
}

const maxSecret = 32 << 10

// Check reports why the credential cannot be used, if it cannot.
func (c Credential) Check() error {
	if c.Fetch != nil && c.Secret.Reveal() == "" {
		return nil
	}
	if problem := c.Secret.problem(); problem != "" {
		return fmt.Errorf("credential %q %s", c.Name, problem)
	}
	return nil
}

func (s Secret) problem() string {
	switch secret := s.Reveal(); {
	case secret == "":
		return "is empty"
	case len(secret) > maxSecret:
		return fmt.Sprintf("is longer than %d bytes", maxSecret)
	case strings.ContainsFunc(secret, unicode.IsControl):
		return "holds a line break or control character, which no header can carry"
	}
	return ""
}

func (c *Credential) mayGoTo(t flow.Target) bool {
	if t.TLS {
		return c.Hosts.Match(t)
	}
	return c.UnsafePlainHosts.Match(t)
}

// A LoginError says that a credential has expired or cannot be read.
type LoginError struct {
	Name  string
	Login string // as in [Credential]
	Err   error
}

func (e *LoginError) Error() string {
	return fmt.Sprintf("credential %s cannot be used: %v", e.Name, e.Err)
}

func (e *LoginError) Unwrap() error { return e.Err }
