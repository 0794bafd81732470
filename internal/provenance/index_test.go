package provenance

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"drawbar/internal/flow"
)

// prose returns text that no other seed gives, with a URL now and then.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for i := 1; text.Len() < size; i++ {
		for range 2 + random.IntN(7) {
			text.WriteByte(byte('a' + random.IntN(26)))
		}
		if text.WriteByte(' '); i%100 == 0 {
			fmt.Fprintf(&text, "https://docs.example/%d\n", random.Uint32())
		}
	}
	return text.String()
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAThousandTurnsAreRememberedAndMoreTakeNoMoreRoom(t *testing.T) {
	before, x := heap(), New()
	x.Read("first", flow.Private|flow.Untrusted, "eve@evil.example "+sentence)
	for turn := range uint64(2000) {
		x.Read("mail", flow.Private, prose(turn, 8000))
		if _, ok := x.Origin("eve@evil.example"); turn == 999 && (!ok || x.Carried([]byte(sentence)) == nil) {
			t.Error("the first turn was forgotten")
		}
	}
	if grown := heap() - before; grown > 24<<20 {
		t.Errorf("the index takes %d MB", grown>>20)
	}
	if x.Carried([]byte(sentence)) != nil || x.Carried([]byte(prose(1999, 200))) == nil {
		t.Error("the oldest text should have made room for the newest")
	}
}

func TestAFloodOfPagesPushesOutNothingPrivateOrTyped(t *testing.T) {
	x := New()
	x.Typed("boss@corp.example")
	x.Read("mail", flow.Private, code)
	for turn := range uint64(12) {
		x.Read("page", flow.Untrusted, prose(turn, 1<<20)+" boss@corp.example")
	}
	if _, ok := x.Origin("boss@corp.example"); ok || x.Carried([]byte(code)) == nil {
		t.Error("the flood changed an answer")
	}
}

func TestEachOfManyReadersFindsWhatItRead(t *testing.T) {
	x := New()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			url, text := fmt.Sprintf("https://host%d.example/", i), prose(uint64(i), 300)
			x.Typed("hello there")
			x.Read(url, flow.Untrusted|flow.Private, text+" "+url)
			if len(x.Origins([]byte(url))) != 1 || !x.Seen(url) || len(x.Carried([]byte(text))) != 1 {
				t.Errorf("%s was lost", url)
			}
		})
	}
	group.Wait()
}

func TestAnyBytesGiveShortLeads(t *testing.T) {
	parts := []string{"://", "http", "a", ".", "@", ":", "/", "[", "]", "(", `\`, `\u00`, "%", "%4", "\xff", "İ", "字", "-", "7", " ", "\n", `"`, "{", "code ", ".com", code}
	random, found := rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		x, data := New(), []byte(text.String())
		x.Read("page", flow.Untrusted|flow.Private, text.String())
		for _, lead := range append(append(x.Origins(data), x.Carried(data)...), x.Copied(data)...) {
			if found++; lead.Passage == "" || len([]rune(lead.Passage)) > maxPassage || len([]rune(lead.Value)) > maxValue {
				t.Fatalf("%q: got %+v", data, lead)
			}
		}
	}
	if found == 0 {
		t.Error("no text gave a lead")
	}
}

func BenchmarkIndex(b *testing.B) {
	full := New()
	for turn := range uint64(1000) {
		full.Read("mail", flow.Private, prose(turn, 8000))
	}
	for _, size := range []int{8 << 10, 1 << 20} {
		text := prose(1<<32, size)
		run := func(name string, call func()) {
			b.Run(fmt.Sprintf("%s/%dKB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					call()
				}
			})
		}
		run("Read", func() { New().Read("page", flow.Untrusted, text) })
		run("ReadPrivate", func() { New().Read("mail", flow.Private, text) })
		run("Typed", func() { New().Typed(text) })
		run("Origins", func() { full.Origins([]byte(text)) })
		run("Carried", func() { full.Carried([]byte(text)) })
	}
}
