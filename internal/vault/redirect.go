package vault

import (
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"

	"drawbar/internal/flow"
)

const maxRedirects = 1024

func redirectKey(t flow.Target, u *url.URL) [sha256.Size]byte {
	return sha256.Sum256([]byte(t.Scheme() + " " + t.Addr() + " " + u.Path))
}

// NoteRedirect records where reply sends the client of r, if r had decoys that it may carry there.
func (v *Vault) NoteRedirect(r *flow.Request, reply *http.Response) {
	location := reply.Header.Get("Location")
	if reply.StatusCode/100 != 3 || location == "" {
		return
	}
	u, err := r.URL.Parse(location)
	if err != nil {
		return
	}
	t, err := flow.TargetOf(u)
	if err != nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	// Where a watched decoy belongs is for its keeper to say.
	decoys := slices.DeleteFunc(v.decoysIn(r.Header, r.URL), func(decoy string) bool { return v.byDecoy[decoy][0].source == nil })
	if len(decoys) > 0 {
		v.redirects.Add(redirectKey(t, u), decoys)
	}
}

// WithoutCarried returns header without the fields in which r's client has carried a decoy through a
// redirect, to where it does not belong. Clients drop Authorization by themselves, but cannot know
// that Private-Token or a Referer holds a credential. header itself is not changed.
func (v *Vault) WithoutCarried(r *flow.Request, header http.Header) http.Header {
	if v.redirects.Len() == 0 {
		return header
	}
	carried, _ := v.redirects.Get(redirectKey(r.Target, r.URL))
	if len(carried) == 0 {
		return header
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	kept := header.Clone()
	for name, values := range header {
		astray := slices.DeleteFunc(v.decoysIn(http.Header{name: values}, &url.URL{}), func(decoy string) bool { return v.useOf(decoy, r.Target).Belongs })
		stolen := slices.ContainsFunc(astray, func(decoy string) bool { return !slices.Contains(carried, decoy) })
		if len(astray) > 0 && !stolen && name != "Authorization" {
			delete(kept, name)
		}
	}
	return kept
}
