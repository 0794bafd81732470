package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

func (t *turn) Edit(e flow.Edits) ([]byte, error) {
	// Spans overlap where a marker cannot be trusted. Where two edits have one range, the new text wins.
	texts, err1 := t.replace(e.Texts)
	removals, err2 := t.remove(e.Remove)
	inSpans, err3 := t.swapInSpans(e.Swaps)
	inCalls, err4 := t.swapInCalls(e.InCalls)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	return wire.Apply(t.body, slices.Concat(texts, removals, inSpans, inCalls)), nil
}

func (t *turn) has(i int) error {
	if i < 0 || i >= len(t.places) {
		return fmt.Errorf("edit span %d: the request has %d", i, len(t.places))
	}
	return nil
}

func (t *turn) replace(texts map[int]string) (changes []wire.Change, err error) {
	for _, i := range slices.Sorted(maps.Keys(texts)) {
		if err := t.has(i); err != nil {
			return nil, err
		}
		if t.spans[i].Sealed {
			return nil, fmt.Errorf("replace the text from %q: it is signed, or cannot be taken out", t.spans[i].Source)
		}
		p, text := t.places[i], string(wire.Escape(cmp.Or(texts[i], filler)))
		for _, e := range p.edits {
			with := string(e.with)
			if strings.Contains(with, Hole) {
				with, text = strings.Replace(with, Hole, text, 1), filler
			}
			changes = append(changes, wire.Change{Range: e.Shift(p.item), With: with})
		}
	}
	return changes, nil
}

func (t *turn) remove(names []string) (changes []wire.Change, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	gone := make(map[string]bool, len(names))
	for _, name := range names {
		gone[name] = true
	}
	tree := wire.NewTree(t.body, t.members)
	var left Left
	for _, c := range t.catalogues {
		for _, e := range c.entries {
			switch {
			case !gone[e.Name]:
				left.Any = left.Any || e.offers && e.Name != AttachedURL
				left.Agent = left.Agent || e.offers && e.Runner == flow.Agent
			case e.Fixed:
				return nil, fmt.Errorf("remove %q: it is an attachment, or named in a block that the provider signed", e.Name)
			case e.inText:
				changes = append(changes, wire.Change{Range: e.at.Shift(c.item)})
			default:
				tree.At(e.at.Shift(c.item)).Drop()
			}
		}
	}
	for n := tree.Shrunk(); n != nil; n = tree.Shrunk() {
		if n.Parent != nil {
			t.format.Mend(n, left)
		}
	}
	return append(changes, tree.Changes()...), nil
}

func (t *turn) swapInSpans(swaps map[int][]flow.Swap) (changes []wire.Change, err error) {
	for _, i := range slices.Sorted(maps.Keys(swaps)) {
		set, err := t.swapSet(swaps[i])
		if err := cmp.Or(t.has(i), err); err != nil {
			return nil, err
		}
		if p := t.places[i]; !p.signed {
			for _, r := range p.reads {
				changes = set.appendChanges(changes, r.Shift(p.item), true)
			}
		}
	}
	return changes, nil
}

// swapInCalls does not spare a call that Gemini has signed. The signature is of the call
// as the model wrote it, which a swap restores.
func (t *turn) swapInCalls(swaps []flow.Swap) (changes []wire.Change, err error) {
	set, err := t.swapSet(swaps)
	if err != nil {
		return nil, err
	}
	for _, c := range t.calls {
		changes = set.appendChanges(changes, c.arguments.Shift(c.item), c.inText)
	}
	return changes, nil
}

// A swapSet makes one list of swaps. Text that it has searched on an earlier turn is not searched again.
type swapSet struct {
	turn    *turn
	swaps   []flow.Swap
	name    string
	swapper *wire.Swapper
}

func (t *turn) swapSet(swaps []flow.Swap) (*swapSet, error) {
	var all []byte
	for _, s := range swaps {
		if s.From == "" || !utf8.ValidString(s.From) {
			return nil, errors.New("swap a text: it is empty, or not valid UTF-8")
		}
		const between = 0xff // in no UTF-8
		all = append(append(append(append(all, s.From...), between), strings.ToValidUTF8(s.To, "\ufffd")...), between)
	}
	tag := t.cache.tag(all)
	return &swapSet{turn: t, swaps: swaps, name: string(tag[:])}, nil
}

// appendChanges searches a JSON value, or a part of a string.
func (s *swapSet) appendChanges(changes []wire.Change, r wire.Range, inText bool) []wire.Change {
	if len(s.swaps) == 0 {
		return changes
	}
	raw, kind, search := r.Of(s.turn.body), "swaps in a value", (*wire.Swapper).InValue
	if inText {
		kind, search = "swaps in a string", (*wire.Swapper).InString
	}
	d, _ := s.turn.cache.remember(cacheKey{kind, s.name, s.turn.cache.tag(raw)}, func() (*description, error) {
		if s.swapper == nil {
			s.swapper = wire.NewSwapper(s.swaps)
		}
		return &description{swapped: search(s.swapper, raw)}, nil
	})
	for _, c := range d.swapped {
		changes = append(changes, wire.Change{Range: c.Shift(r.Start), With: c.With})
	}
	return changes
}
