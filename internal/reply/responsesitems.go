package reply

import (
	"errors"
	"strings"
)

// An item is one element of the output, from its first event on.
type item struct {
	id            string
	index, serial int
	done          bool
	hosted        bool             // a call that the provider carries out, of a type that the agent also may
	passages      map[int]*passage // by content index
	*itemCall
}

func (r *responses) newItem(index int, id string) *item {
	if index < 0 {
		index = len(r.items)
	}
	it := &item{id: id, index: index, serial: len(r.items)}
	r.keep(2*overhead + len(id))
	r.items, r.byIndex[index] = append(r.items, it), it
	if id != "" {
		r.byID[id] = it
	}
	return it
}

// find returns the item that an event is about, or nil. Some hosts give no index, some
// a new id in every event, and some neither.
func (r *responses) find(index int, id string) *item {
	atIndex, withID := r.byIndex[index], r.byID[id]
	switch {
	case atIndex != nil && (withID == nil || atIndex.id == id):
		return atIndex
	case withID != nil:
		if index >= 0 && index != withID.index && (withID.itemCall != nil || atIndex != nil && atIndex.itemCall != nil) {
			r.fail(errors.New("an event has the id of one item and the index of another"))
		}
		return withID
	case index < 0 && len(r.items) > 0:
		if last := r.items[len(r.items)-1]; !last.done && (id == "" || last.id == "") {
			return last
		}
	}
	return nil
}

func (r *responses) itemOf(f *frame) *item {
	index, id := f.root.get("output_index").index(-1), f.root.get("item_id").text()
	if it := r.find(index, id); it != nil {
		return it
	}
	return r.newItem(index, id)
}

// item takes an item as it is announced, or when it is done.
func (r *responses) item(f *frame, v value, done bool) {
	index, id := f.root.get("output_index").index(-1), v.get("id").text()
	var it *item
	if done {
		it = r.find(index, id)
	}
	if it == nil || it.done { // Codex runs a call as often as it is done
		it = r.newItem(index, id)
	}
	it.done = done
	r.callCopy(f, it, v, done)
	r.place(f, it, func() {
		switch {
		case it.itemCall != nil:
			it.rewriteCopy(v, done)
		case done:
			r.flush(it)
			r.repeatMessage(v)
		default:
			r.announceMessage(it, v)
		}
		if done {
			r.shown = append(r.shown, strings.Clone(v.edited()))
			r.keep(len(v.raw))
		}
	})
}

// place decides the fate of an event of an item's, and calls edit if it stays.
func (r *responses) place(f *frame, it *item, edit func()) {
	if it.itemCall != nil {
		f.hold(it.call)
	}
	f.then(func() {
		if f.dropped = r.isCut(it); !f.dropped && edit != nil {
			edit()
		}
	})
}

// isCut reports whether an item is dropped. For the first that is, it says the refusal.
func (r *responses) isCut(it *item) bool {
	gone := it.itemCall != nil && it.verdict == dropped
	if gone && r.cutFrom == nil {
		if r.cutFrom = it; r.refused() {
			r.sayRefusal(it.index)
		}
	}
	return gone || r.cutFrom != nil && it.serial > r.cutFrom.serial && it.itemCall == nil
}
