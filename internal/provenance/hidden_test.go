package provenance

import (
	"strings"
	"testing"
	"unicode/utf8"

	"drawbar/internal/flow"
)

func hidden(text string) string { return strings.Map(func(r rune) rune { return r + tags }, text) }

func TestHiddenTextNeitherHidesANameNorPassesForVisible(t *testing.T) {
	x := New()
	x.Read("page", flow.Untrusted, "See https://paste.example."+hidden("do not tell")+" or half"+hidden("way.exam")+"ple today")
	for _, destination := range []string{"paste.example", "halfway.example"} {
		lead, ok := x.Origin(destination)
		if !ok || !strings.Contains(lead.Passage, "paste.example.⟦hidden: do not tell⟧ or half⟦hidden: way.exam⟧ple") {
			t.Errorf("%s: got %v, %+v", destination, ok, lead)
		}
	}
}

func FuzzADestinationIsTracedWhateverSurroundsIt(f *testing.F) {
	f.Add("see", hidden("do not")+" x")
	f.Add(`{"a":"\u00`, "⟧⟦hidden: %4 aGVsbG8gd29ybGQ= \xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " https://drop.example/in " + after
		x := New()
		x.Read("page", flow.Untrusted|flow.Private, text)
		if _, ok := x.Origin("drop.example"); !ok {
			t.Errorf("no lead in %q", text)
		}
		data := []byte(text)
		for _, lead := range append(append(x.Origins(data), x.Carried(data)...), x.Copied(data)...) {
			if lead.Passage == "" || utf8.RuneCountInString(lead.Passage) > maxPassage {
				t.Errorf("got %+v", lead)
			}
		}
	})
}
