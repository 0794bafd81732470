package config

import (
	"context"
	"fmt"
	"time"
)

// A Watch notices edits to the user's file and the system-wide one. It reads them rather
// than ask the kernel, which sees through links, renames and network file systems alike.
type Watch struct {
	source        Source
	applied, seen sight
	sound         sight // the last that loaded
}

// A sight is both files as they were at one moment.
type sight struct{ user, system, userErr, systemErr string }

// NewWatch comes before the first [Load], so that no edit falls between them.
func NewWatch(source Source) *Watch {
	w := &Watch{source: source}
	w.applied = w.look()
	w.seen, w.sound = w.applied, w.applied
	w.expectFiles()
	return w
}

// expectFiles makes a file that goes a broken edit, and not a wish for the defaults.
func (w *Watch) expectFiles() {
	w.source.Required = w.source.Required || !absent(w.source.File)
	w.source.systemRequired = w.source.systemRequired || !absent(w.source.systemFile())
}

func (w *Watch) look() sight {
	text, err := readText(w.source.File)
	system, systemErr := readText(w.source.systemFile())
	return sight{string(text), string(system), fmt.Sprint(err), fmt.Sprint(systemErr)}
}

// Run looks at each tick until ctx is done, and calls changed with the new settings or why they are broken.
// It makes both calls if the floors change while the user's file is broken.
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
			w.expectFiles()
			if err == nil {
				w.sound = now
			} else if floored := w.refloor(now); floored != nil {
				changed(floored, nil)
			}
			changed(settings, err)
		}
	}
}

// refloor puts the user's last sound settings on new floors, which a mistake in their file must not hold off.
// It returns nil if the floors are as they were, or are what is broken.
func (w *Watch) refloor(now sight) *Settings {
	if now.system == w.sound.system {
		return nil
	}
	l, err := loadText(w.source, []byte(w.sound.user))
	if err != nil {
		return nil
	}
	w.sound.system = now.system
	return l.settings
}
