package config

import (
	"context"
	"fmt"
	"time"
)

// A Watch notices edits to a settings file. It reads the file rather than ask the
// kernel, which sees through links, renames and network file systems alike.
type Watch struct {
	source        Source
	applied, seen string
}

// NewWatch comes before the first [Load], so that no edit falls between them.
func NewWatch(source Source) *Watch {
	w := &Watch{source: source}
	w.source.Required = true // a file that has gone is a broken edit, not a wish for the defaults
	w.applied = w.look()
	w.seen = w.applied
	return w
}

func (w *Watch) look() string {
	text, err := readText(w.source.File)
	return fmt.Sprint(err, "\n", string(text))
}

// Run looks at each tick until ctx is done, and calls changed with the new settings or why they are broken.
func (w *Watch) Run(ctx context.Context, ticks <-chan time.Time, changed func(*Settings, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// An editor empties a file before it fills it, and empty settings are valid.
		now, before := w.look(), w.seen
		if w.seen = now; now != before || now == w.applied {
			continue
		}
		if settings, err := Load(w.source); w.look() == now {
			w.applied = now
			changed(settings, err)
		}
	}
}
