package vault

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
)

func (i *Issue) isBatch() bool {
	return i.request.Method == http.MethodPost && strings.HasSuffix(i.route, "/objects/batch")
}

// readBatch reads a Git LFS batch, in which each action has a URL and the headers to send there.
func (i *Issue) readBatch(text string) {
	for _, object := range gjson.Get(text, "objects").Array() {
		for _, action := range object.Get("actions").Map() {
			link := action.Get("href").Str
			_, t, ok := parseLink(link)
			if !ok {
				t = i.request.Target
			}
			i.vault.NoteLink(link)
			for name, value := range action.Get("header").Map() {
				if namedLikeKey(name) {
					i.actionHeader(t, name, value)
				}
			}
		}
	}
}

func (i *Issue) actionHeader(t flow.Target, name string, value gjson.Result) {
	token := withoutScheme(value.Str)
	if awsKeyID().MatchString(value.Str) { // a signature is good for this one object, and is no token
		i.vault.noteIssued(t, value.Str)
		return
	}
	if len(i.swapped) == 0 {
		i.vault.noteIssued(t, token)
		return
	}
	e := &entry{Credential: Credential{Headers: []string{name}}}
	if len(i.vault.SecretsIn(value.Str)) == 0 {
		e.allow(t)
	} else { // GitLab repeats the header that it was sent, which may go nowhere new
		e.Hosts, e.UnsafePlainHosts = i.swapped[0].Hosts, i.swapped[0].UnsafePlainHosts
	}
	i.replace(value.Raw, quoted(strings.Replace(value.Str, token, i.mint(e, token), 1)))
}
