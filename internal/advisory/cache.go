package advisory

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"drawbar/internal/discover/host"
)

const (
	cacheSlots = 8192
	maxEntry   = 64 << 10
)

// cache keeps each entry in one of a fixed number of files, chosen by its key,
// so it is bounded with no sweep. An entry starts with a hash of its key and
// content: one that was displaced, damaged or half written by another run is
// a miss, so there is no lock either. With no dir it keeps nothing.
type cache struct{ dir, server string }

type entry[T any] struct {
	Stored time.Time
	Value  T
}

// fresh is false for an entry from the future, as after the clock was set back.
func (e entry[T]) fresh(lifetime time.Duration) bool {
	age := time.Since(e.Stored)
	return age >= 0 && age < lifetime
}

// load returns the zero entry on a miss.
func load[T any](c cache, key any) (e entry[T]) {
	if c.dir == "" {
		return e
	}
	stored, err := host.ReadOpened(os.OpenFile(c.slot(key), host.ReadFlags, 0))
	if err != nil || len(stored) < sha256.Size {
		return e
	}
	seal, content := stored[:sha256.Size], stored[sha256.Size:]
	if !bytes.Equal(seal, c.seal(key, content)) || json.Unmarshal(content, &e) != nil {
		return entry[T]{}
	}
	return e
}

// store ignores failure, which costs only another request.
func store[T any](c cache, key any, value T) {
	content, err := json.Marshal(entry[T]{time.Now(), value})
	if c.dir != "" && err == nil && len(content) <= maxEntry && os.MkdirAll(c.dir, 0o700) == nil {
		_ = os.WriteFile(c.slot(key), append(c.seal(key, content), content...), 0o600)
	}
}

func (c cache) slot(key any) string {
	return filepath.Join(c.dir, fmt.Sprintf("%04x", binary.BigEndian.Uint32(c.seal(key, nil))%cacheSlots))
}

func (c cache) seal(key any, content []byte) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", c.server, key, content))
	return sum[:]
}
