package vault

import (
	"bytes"
	"errors"
	"slices"

	"drawbar/internal/flow"
)

// ErrTripped is a [Tripwire]'s answer to the bytes that complete a decoy.
var ErrTripped = errors.New("the body holds a decoy that does not belong at this host")

// reach is the most bytes that a decoy's pattern can take, with each one percent-encoded.
const reach = 3 * 2 * minRandom

// A Tripwire searches the bytes written to it, however they are cut, for decoys that
// do not belong at one target. It is used by one goroutine.
type Tripwire struct {
	vault  *Vault
	target flow.Target
	seam   []byte // the end of what came before
	plain  []byte // scratch
	found  []flow.DecoyUse
}

// Tripwire returns one for a body on its way to t, or nil if every decoy belongs there.
func (v *Vault) Tripwire(t flow.Target) *Tripwire {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for decoy := range v.byDecoy {
		if !v.useOf(decoy, t).Belongs {
			return &Tripwire{vault: v, target: t}
		}
	}
	return nil
}

const maxConversed = 64

// NoteConversation records that the run's model at t has answered a turn.
func (v *Vault) NoteConversation(t flow.Target) { v.conversed.Add(t, struct{}{}) }

// HasConversed reports whether [Vault.NoteConversation] was told of t.
func (v *Vault) HasConversed(t flow.Target) bool { return v.conversed.Contains(t) }

// Write returns [ErrTripped] once there is anything [Tripwire.Found].
func (w *Tripwire) Write(p []byte) (int, error) {
	if len(w.seam) > 0 {
		w.seam = append(w.seam, p[:min(len(p), reach)]...)
		w.search(w.seam)
	}
	w.search(p)
	last := p
	if len(p) < reach && len(w.seam) > 0 {
		last = w.seam
	}
	w.seam = append(w.seam[:0], last[max(0, len(last)-reach):]...)
	if len(w.found) > 0 {
		return 0, ErrTripped
	}
	return len(p), nil
}

// Found returns the misused decoys so far.
func (w *Tripwire) Found() []flow.DecoyUse { return w.found }

func (w *Tripwire) search(data []byte) {
	v := w.vault
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, decoy := range v.appendDecoys(nil, data, &w.plain) {
		if use := v.useOf(decoy, w.target); !use.Belongs && !slices.Contains(w.found, use) {
			w.found = append(w.found, use)
		}
	}
}

// appendDecoys appends the decoys in data. Only the surroundings of percent
// escapes are decoded, into scratch, and searched a second time.
func (v *Vault) appendDecoys(decoys []string, data []byte, scratch *[]byte) []string {
	search := func(data []byte) {
		for _, m := range v.decoys.find(data) {
			if len(v.byDecoy[m.owner]) > 0 && !slices.Contains(decoys, m.owner) {
				decoys = append(decoys, m.owner)
			}
		}
	}
	search(data)
	for at := nextEscape(data, 0); at >= 0; {
		start, end := max(0, at-reach), at
		for at >= 0 && at < end+reach {
			end = min(len(data), at+4*reach) // a long step, since escapes come in crowds
			at = nextEscape(data, max(at+1, end-reach))
		}
		*scratch = appendUnescaped((*scratch)[:0], data[start:end])
		search(*scratch)
	}
	return decoys
}

func nextEscape(data []byte, from int) int {
	for {
		i := bytes.IndexByte(data[from:], '%')
		if i < 0 {
			return -1
		}
		if _, ok := escapeAt(data, from+i); ok {
			return from + i
		}
		from += i + 1
	}
}
