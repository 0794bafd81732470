package reply

import (
	"cmp"
	"crypto/sha256"
	"fmt"
)

// response takes a copy of the whole response. A call in it that the stream did not have is judged like any other.
func (r *responses) response(f *frame, response value, closing bool) {
	r.count(response.get("usage"))
	id, output := response.get("id").text(), response.get("output")
	streamed := r.items[r.flushed:]
	if closing {
		r.flushed = len(r.items)
	}
	f.then(func() {
		if r.id = cmp.Or(r.id, id); closing {
			for _, it := range streamed {
				r.flush(it)
			}
		}
	})
	listed, cut := map[*item]bool{}, false
	for i, element := range output.all() {
		it := r.listedCall(f, i, element, listed)
		f.then(func() {
			gone := it != nil && r.isCut(it) || it == nil && (cut || r.cutFrom != nil && i > r.cutFrom.index)
			switch {
			case gone && !cut && r.refused():
				element.replace(r.refusalItem())
			case gone:
				element.remove()
			case it != nil:
				it.rewriteCopy(element, true)
			default:
				r.repeatMessage(element)
			}
			cut = cut || gone
		})
	}
	f.then(func() {
		if words := response.get("output_text"); words.is('"') { // some hosts add what the SDKs compute
			r.repeat(words)
		}
		if closing && r.refused() && !r.failed {
			if !cut && output.is('[') && !isBlank(output.raw[1:len(output.raw)-1]) {
				output.add(r.refusalItem())
			}
			r.endNormally(f, response)
		}
	})
}

// listedCall returns the item of an element of the output, if that is a call.
func (r *responses) listedCall(f *frame, index int, element value, listed map[*item]bool) *item {
	if kindOf(element) == nil {
		return nil
	}
	it := r.byCallID[callID(element)]
	if it == nil || listed[it] {
		it = r.newItem(index, element.get("id").text())
	}
	listed[it], it.done = true, true
	r.callCopy(f, it, element, true)
	return it
}

// endNormally keeps a client from trying again because the dropped part ran out of tokens.
func (r *responses) endNormally(f *frame, response value) {
	if response.get("status").text() == "incomplete" {
		response.set("status", `"completed"`)
		response.get("incomplete_details").replace("null")
	}
	if kind := f.root.get("type"); kind.text() == "response.incomplete" {
		f.name = "response.completed"
		kind.setText(f.name)
	}
	if r.released == 0 {
		response.get("end_turn").replace("true")
	}
}

// refusalID differs from turn to turn, as a history may not have one id twice.
func (r *responses) refusalID() string {
	seed := r.id
	if r.cutFrom != nil {
		seed += r.cutFrom.ID
	}
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf(`"msg_%x"`, sum[:16])
}

func outputText(text string) string {
	return `{"type":"output_text","text":` + quote(text) + `,"annotations":[]}`
}

func (r *responses) message(status, content string) string {
	return fmt.Sprintf(`{"type":"message","id":%s,"role":"assistant","status":%q,"content":[%s]}`, r.refusalID(), status, content)
}

func (r *responses) refusalItem() string { return r.message("completed", outputText(r.refusal)) }

func (r *responses) sayRefusal(index int) {
	about := `"item_id":` + r.refusalID() + `,"content_index":0,`
	r.event("response.output_item.added", index, `"item":`+r.message("in_progress", ""))
	r.event("response.content_part.added", index, about+`"part":`+outputText(""))
	r.event("response.output_text.delta", index, about+`"delta":`+quote(r.refusal)+`,"logprobs":[]`)
	r.event("response.output_text.done", index, about+`"text":`+quote(r.refusal)+`,"logprobs":[]`)
	r.event("response.content_part.done", index, about+`"part":`+outputText(r.refusal))
	r.event("response.output_item.done", index, `"item":`+r.refusalItem())
	r.shown = append(r.shown, r.refusalItem())
}
