package gate

import (
	"slices"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/provenance"
)

// Text waits to be indexed until it is asked about, so that a turn does not pay for it.
const (
	indexBehind = 256 << 10 // bytes, past which it is indexed in the background
	indexNow    = 32 << 20  // and past which a turn waits for that
)

// leads remembers where text came from.
type leads struct {
	hide func(string) string

	mu      sync.Mutex
	waiting []func()
	size    int

	indexing sync.Mutex        // keeps the order of reading
	all      *provenance.Index // as the model read it
	// guarded holds only secrets and what the user has labelled private. An issue that was read
	// with a log-in is private too, but a URL may well repeat the name of a package from it.
	guarded *provenance.Index
}

func (l *leads) typed(text string) {
	l.later(text, func() {
		l.all.Typed(text)
		l.guarded.Typed(text)
	})
}

func (l *leads) read(source string, labels, inherited flow.Labels, text string, secrets []flow.Swap) {
	l.later(text, func() {
		shown := l.hide(text)
		l.all.Read(source, labels|inherited, shown)
		if labels.Has(flow.Private) {
			l.guarded.Read(source, flow.Private, shown)
		}
		for _, secret := range secrets {
			l.guarded.Read(source, flow.Private, secret.From)
		}
	})
}

func (l *leads) later(text string, index func()) {
	l.mu.Lock()
	before := l.size
	l.waiting, l.size = append(l.waiting, index), l.size+len(text)+1
	l.mu.Unlock()
	if after := before + len(text) + 1; after > indexNow {
		l.index()
	} else if before <= indexBehind && after > indexBehind {
		go l.index()
	}
}

// index returns the index of all that has been read so far.
func (l *leads) index() *provenance.Index {
	l.indexing.Lock()
	defer l.indexing.Unlock()
	l.mu.Lock()
	waiting := l.waiting
	l.waiting, l.size = nil, 0
	l.mu.Unlock()
	for _, index := range waiting {
		index()
	}
	return l.all
}

// guardedIn finds secrets and labelled data. Its leads quote nothing.
func (l *leads) guardedIn(data []byte) []flow.Lead {
	l.index()
	found := l.guarded.Carried(data)
	for i, lead := range found {
		found[i] = flow.Lead{Source: lead.Source, Labels: lead.Labels}
	}
	return found
}

// carriedBy finds private data of any sort, once for each source.
func (l *leads) carriedBy(data []byte, more ...flow.Lead) []flow.Lead {
	var found []flow.Lead
	for _, lead := range slices.Concat(l.index().Carried(data), more, l.guardedIn(data)) {
		if !slices.ContainsFunc(found, func(other flow.Lead) bool { return other.Source == lead.Source }) {
			found = append(found, lead)
		}
	}
	return found
}
