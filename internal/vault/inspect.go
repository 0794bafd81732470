package vault

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Inspect describes the credentials in a request's host name, URL and headers. It reads
// the body only of a request to a token endpoint; a [Tripwire] is for the rest.
func (v *Vault) Inspect(r *flow.Request) flow.Credentials {
	form := v.loginOf(r)
	found := v.describe(r, form)
	for _, k := range v.allKeepers() {
		k.Inspect(r, &found)
	}
	if found.Foreign != "" {
		v.weighForeign(r, form, &found)
	}
	return found
}

// Describe is what [Vault.Inspect] finds before the keepers amend it, for one that must look again.
func (v *Vault) Describe(r *flow.Request) flow.Credentials { return v.describe(r, v.loginOf(r)) }

func (v *Vault) describe(r *flow.Request, form login) (found flow.Credentials) {
	header := v.WithoutCarried(r, r.Header)
	v.mu.RLock()
	defer v.mu.RUnlock()
	// A name too long for one label is spread over several.
	more := append(form.secrets(), r.Method, strings.ReplaceAll(r.Target.Host, ".", ""))
	for _, decoy := range v.decoysIn(header, r.URL, more...) {
		found.Decoys = append(found.Decoys, v.useOf(decoy, r.Target))
	}
	found.Foreign = v.foreignIn(r, form)
	return found
}

func (v *Vault) decoysIn(header http.Header, u *url.URL, more ...string) []string {
	if len(v.byDecoy) == 0 {
		return nil
	}
	text := make([]byte, 0, 1024)
	add := func(parts ...string) {
		for _, part := range parts {
			text = append(append(text, part...), '\n')
		}
	}
	add(u.Path, u.RawQuery)
	add(more...)
	for name, values := range header {
		add(name)
		add(values...)
	}
	decoys := v.appendDecoys(nil, text, new([]byte))
	slices.Sort(decoys)
	return decoys
}

func (v *Vault) useOf(decoy string, t flow.Target) flow.DecoyUse {
	entries := v.byDecoy[decoy]
	for _, e := range entries {
		if v.belongs(e, t) {
			return flow.DecoyUse{Name: e.Name, Belongs: true}
		}
	}
	return flow.DecoyUse{Name: entries[0].Name}
}

// belongs reports whether t is one of e's hosts, or gives out the tokens of one.
func (v *Vault) belongs(e *entry, t flow.Target) bool {
	return e.mayGoTo(t) || slices.ContainsFunc(v.realms, func(r realm) bool { return r.Target == t && r.takes(e) })
}
