package reply

// A part is a block that came whole: words, or a call and the object that has its input, or neither.
type part struct {
	words, use value
	call       *call
}

// content takes the blocks of a message that came whole.
func (b *blocks) content(f *frame, list, reason value, describe func(element value) part) {
	cut := false
	for _, element := range list.all() {
		p := describe(element)
		if p.call != nil {
			p.call.finish(p.use.get("input").raw)
		}
		f.then(func() {
			if p.call != nil && b.refused() && !b.said {
				b.said, b.cutFrom = true, &block{}
				element.precede(b.words.textBlock(b.refusalAfter(b.spoke)))
			}
			switch cut = cut || p.call != nil && p.call.verdict == dropped; {
			case cut:
				element.remove()
			case p.call == nil:
				b.spoke = b.spoke || p.words.escaped() != ""
				t := text{reader: b.reader, joined: &b.joined}
				p.words.setText(t.write(p.words.text()) + t.close())
			case p.call.rewritten:
				p.use.set("input", p.call.arguments)
			}
		})
	}
	f.then(func() { b.explain(reason) })
}
