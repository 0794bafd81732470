package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/login"
	"drawbar/internal/plain"
	"drawbar/internal/vault"
)

const (
	fromEnvironment = "the environment"
	onFirstUse      = ", on first use"
)

// A fetch is a [vault.Credential.Fetch].
type fetch = func(context.Context) (vault.Secret, time.Time, error)

// addValue keeps c with value as its secret, and reports whether there is such a credential.
func (f *Found) addValue(c vault.Credential, source, value string) bool {
	// A value read from a file with CRLF line ends keeps its CR.
	if value = strings.TrimSpace(value); value == "" {
		return false
	}
	c.Secret = vault.NewSecret(value)
	return f.add(c, source)
}

// addVariable keeps each of names that is set, and returns the name of the first one's credential.
func (f *Found) addVariable(h Host, c vault.Credential, names ...string) (first string) {
	for _, name := range names {
		c.Name, c.Env = name, []string{name}
		if f.holders[name] == "" {
			f.addValue(c, fromEnvironment, h.Getenv(name))
		}
		if first == "" {
			first = f.holders[name]
		}
	}
	return first
}

// add keeps c unless it is unusable or its name is taken.
func (f *Found) add(c vault.Credential, source string) bool {
	if slices.ContainsFunc(f.Listed, func(l login.Login) bool { return l.Name == c.Name }) {
		return false
	}
	if err := c.Check(); err != nil {
		f.addBroken(c, source, err)
		return false
	}
	f.Credentials = append(f.Credentials, c)
	f.list(c, source, "")
	return true
}

// addBroken lists a credential that cannot be used.
func (f *Found) addBroken(c vault.Credential, source string, err error) {
	problem := err.Error()
	if c.Login != "" {
		problem += "; " + c.Login
	}
	f.list(c, source, problem)
}

func (f *Found) list(c vault.Credential, source, problem string) {
	f.Listed = append(f.Listed, login.Login{Name: c.Name, Source: source, Hosts: slices.Concat(c.Hosts, c.UnsafePlainHosts), Problem: problem})
	for _, variable := range c.Env {
		f.holders[variable] = c.Name
	}
}

// named returns the zero value if there is no such credential.
func (f *Found) named(name string) vault.Credential {
	if i := slices.IndexFunc(f.Credentials, func(c vault.Credential) bool { return c.Name == name }); i >= 0 {
		return f.Credentials[i]
	}
	return vault.Credential{}
}

// Narrow drops the credentials that are not wanted. They stay listed, and their hosts guarded.
func (f *Found) Narrow(wanted func(name string) bool) {
	f.Credentials = slices.DeleteFunc(f.Credentials, func(c vault.Credential) bool { return !wanted(ListedName(c.Name)) })
}

// bind lets c go to t.
func bind(c *vault.Credential, t flow.Target) {
	hosts := &c.UnsafePlainHosts
	if t.TLS {
		hosts = &c.Hosts
	}
	if !hosts.Match(t) {
		*hosts = append(slices.Clip(*hosts), flow.Exactly(t))
	}
}

// printedBy fetches a secret that is all that a helper prints.
func printedBy(h Host, helper host.Helper) fetch {
	return func(ctx context.Context) (vault.Secret, time.Time, error) {
		answer, err := h.Ask(ctx, helper)
		return vault.NewSecret(strings.TrimSpace(string(answer))), time.Time{}, err
	}
}

// keptIn fetches a secret that is all that a file holds.
func keptIn(h Host, path string) fetch {
	return func(context.Context) (vault.Secret, time.Time, error) {
		content, err := readNamedFile(h, path)
		return vault.NewSecret(strings.TrimSpace(string(content))), time.Time{}, err
	}
}

func readNamedFile(h Host, path string) ([]byte, error) {
	if h.InProject(path) {
		return nil, fmt.Errorf("%q is where the agent could change it", path)
	}
	return host.ReadText(path)
}

func (f *Found) problem(format string, args ...any) {
	f.Problems = append(f.Problems, plain.Line(fmt.Sprintf(format, args...)))
}
