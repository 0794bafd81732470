package vault

import (
	"slices"
	"strings"
)

// hidden is a secret that is masked.
type hidden struct {
	secret Secret
	decoy  string
}

// maxHidden is how many values of one name stay masked: days of hourly renewals.
const maxHidden = 64

// maskable leaves out placeholders such as "ollama" and "not-needed", which are
// ordinary words in a reply too.
func maskable(secret string) bool {
	return len(secret) >= 16 || len(secret) >= sampleSize && strings.ContainsAny(secret, "0123456789")
}

func (v *Vault) hide(name string, secret Secret, decoy string) {
	if !couldBeUser(secret.user) {
		v.hide(name, NewSecret(secret.user), decoy)
	}
	same := func(h hidden) bool { return h.secret.Reveal() == secret.Reveal() }
	if !maskable(secret.Reveal()) || slices.ContainsFunc(v.hidden[name], same) {
		return
	}
	h := hidden{secret, decoy}
	if v.hidden[name] = append(v.hidden[name], h); len(v.hidden[name]) <= 2*maxHidden {
		v.secrets.add(h.patterns(name))
		return
	}
	v.hidden[name] = slices.Clone(v.hidden[name][maxHidden:])
	v.indexSecrets()
}

func (v *Vault) indexSecrets() {
	v.secrets = index{}
	for name, values := range v.hidden {
		for _, h := range values {
			v.secrets.add(h.patterns(name))
		}
	}
	for _, h := range v.minted.Values() {
		v.secrets.add(h.patterns(h.name))
	}
}

func (h hidden) patterns(name string) []*pattern {
	var patterns []*pattern
	for _, spell := range echoes {
		patterns = append(patterns, &pattern{text: []byte(spell(h.secret.Reveal())), owner: name, decoy: spell(h.decoy)})
	}
	return patterns
}

// SecretsIn returns the sorted names of the real credentials that text holds, in any
// spelling that is masked. One that has not been fetched yet is not known.
func (v *Vault) SecretsIn(text string) []string {
	var names []string
	for _, m := range v.findSecrets([]byte(text)) {
		names = append(names, m.owner)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SpelledIn returns the parts of text that spell real credentials.
func (v *Vault) SpelledIn(text string) (parts []string) {
	for _, m := range v.findSecrets([]byte(text)) {
		parts = append(parts, text[m.start:m.start+len(m.text)])
	}
	return parts
}

func (v *Vault) findSecrets(data []byte) []match {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.secrets.find(data)
}

// mask hides the secrets in data, in place. A decoy is cut or padded to its
// secret's length, so that a masked reply keeps its Content-Length.
func (v *Vault) mask(data []byte) (changed bool) {
	found := v.findSecrets(data)
	for _, m := range slices.Backward(found) { // one secret may hold another, and the outer one wins
		place := data[m.start:][:len(m.text)]
		for i := copy(place, m.decoy); i < len(place); i++ {
			place[i] = 'x'
		}
	}
	return len(found) > 0
}
