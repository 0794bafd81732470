package llm

import (
	"strconv"
	"testing"

	"drawbar/internal/llm/wire"
)

func TestCacheReadsAnItemOnceAndStaysWithinItsSize(t *testing.T) {
	reads := 0
	field := Field{Name: "counted", Read: func(it *Item, v *wire.Value) { reads++; it.Message(UserMessage, v) }}
	c := newCache(10_000)
	for i := range 1000 {
		for _, raw := range []string{`"on every turn"`, `"new ` + strconv.Itoa(i) + `"`} {
			if _, err := c.describe("api", field, []byte(raw)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if reads != 1001 {
		t.Errorf("read %d items, want 1001", reads)
	}
	kept := 0
	for _, d := range c.entries.Values() {
		kept += d.weight()
	}
	if kept > 10_000 || kept < 9_000 {
		t.Errorf("the cache holds %d bytes, want just under 10000", kept)
	}
}
