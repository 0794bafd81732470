package llm

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cacheSize holds about 60,000 messages. The cache keeps positions, names and digests, never the text of a message.
const cacheSize = 32 << 20

// A cache remembers what each item held, since agents resend the whole history on every turn.
type cache struct {
	// A collision would pass new text off as already scanned. Fast hashes such as
	// XXH3 promise nothing against chosen input, even with a secret seed. GMAC does,
	// at much the same speed, so long as nobody sees a tag.
	mac cipher.AEAD

	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, *description]
	room    int
}

type cacheKey struct {
	api, field string
	tag        [16]byte
}

func newCache(size int) *cache {
	key := make([]byte, 16)
	rand.Read(key)
	c := &cache{mac: must(cipher.NewGCM(must(aes.NewCipher(key)))), room: size}
	c.entries = must(simplelru.NewLRU(math.MaxInt, func(_ cacheKey, d *description) { c.room += d.weight() }))
	return c
}

// must is for constructors that fail only on arguments that are constant here.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var nonce [12]byte

func (c *cache) describe(api string, field Field, raw []byte) (*description, error) {
	return c.remember(cacheKey{api, field.Name, c.tag(raw)}, func() (*description, error) { return describe(field, raw) })
}

func (c *cache) tag(raw []byte) [16]byte { return [16]byte(c.mac.Seal(nil, nonce[:], nil, raw)) }

func (c *cache) remember(key cacheKey, work func() (*description, error)) (*description, error) {
	c.mu.Lock()
	d, ok := c.entries.Get(key)
	c.mu.Unlock()
	if ok {
		return d, nil
	}

	d, err := work()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if present, _ := c.entries.Peek(key); present == nil {
		c.entries.Add(key, d)
		for c.room -= d.weight(); c.room < 0; {
			c.entries.RemoveOldest()
		}
	}
	return d, nil
}

// weight estimates the bytes that an entry keeps alive.
func (d *description) weight() int {
	n := 320 + len(d.conversation)
	for _, c := range d.swapped {
		n += 32 + len(c.With)
	}
	if d.catalogue != nil {
		for _, e := range d.catalogue.entries {
			n += 80 + len(e.Name) + len(e.Destination)
		}
		for _, namespace := range d.catalogue.namespaces {
			n += 16 + len(namespace)
		}
	}
	for _, c := range d.calls {
		n += 72 + len(c.id) + len(c.name) + len(c.source)
	}
	for i := range d.spans {
		s := &d.spans[i]
		n += 176 + len(s.Tool) + len(s.Source) + len(s.Call) + 32*len(s.reads) + 64*len(s.edits)
	}
	return n
}
