package reply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"drawbar/internal/flow"
)

// chat reads Chat Completions. Nothing marks the end of a call but the end of its choice.
type chat struct {
	*reader
	choices map[int]*choice
	done    bool
	sample  value // the latest chunk with a choice, to model our own on
}

type choice struct {
	lane
	declined text // the "refusal" that a model gives in place of content
	open     []*call
	byIndex  map[int]*call
	sharing  [][2]*call // pairs with one index
	owed     string     // words to write when the choice ends
}

func newChat(r *reader) *chat { return &chat{reader: r, choices: map[int]*choice{}} }

func (c *chat) read(f *frame) {
	if !f.root.exists() {
		c.endMark(f)
		return
	}
	if f.root.reportsError() {
		c.abandon()
	}
	if usage := f.root.get("usage"); usage.exists() {
		c.usage = flow.Usage{Input: usage.get("prompt_tokens").count(), Output: usage.get("completion_tokens").count()}
	}
	for i, element := range f.root.get("choices").all() {
		c.sample = f.root
		index := element.get("index").index(i)
		if c.choices[index] == nil {
			c.choices[index] = c.newChoice()
		}
		ch, reason := c.choices[index], element.get("finish_reason")
		if message := element.get("message"); message.exists() { // some hosts put one in a stream too
			c.part(f, c.newChoice(), element, "message", true)
		}
		if !c.whole() || element.get("delta").exists() {
			c.part(f, ch, element, "delta", reason.text() != "" || c.whole())
		}
	}
}

func (c *chat) newChoice() *choice {
	c.keep(overhead)
	return &choice{lane: lane{text: text{reader: c.reader}}, declined: text{reader: c.reader}, byIndex: map[int]*call{}}
}

// part takes the message or the delta of one element of "choices".
func (c *chat) part(f *frame, ch *choice, element value, key string, ends bool) {
	message := element.get(key)
	content, declined := message.get("content"), message.get("refusal")
	ch.finished = ends || ch.finished && (!content.exists() || content.raw == `""`)
	said := ""
	f.then(func() {
		if !content.is('[') {
			said = ch.write(content.text())
			return
		}
		for _, block := range content.all() { // as Mistral gives it, with thinking among the blocks
			words := block.get("text")
			words.setText(ch.write(words.text()))
		}
	})
	c.toolCalls(f, ch, message, key == "message")
	if ends {
		ch.finishCalls()
	}
	f.then(func() {
		reasons := ch.declined.write(declined.text())
		if ends {
			said, reasons = said+ch.lastWords(), reasons+ch.declined.close()
			c.explain(ch, element.get("finish_reason"))
		}
		switch {
		case !message.is('{') && said+reasons != "":
			element.set(key, `{"content":`+quote(said+reasons)+`}`)
			return
		case content.is('[') && said != "":
			content.add(`{"type":"text","text":` + quote(said) + `}`)
		case !content.is('[') && said != content.text():
			message.set("content", quote(said))
		}
		if reasons != declined.text() {
			message.set("refusal", quote(reasons))
		}
	})
}

// explain keeps the finish reason true.
func (c *chat) explain(ch *choice, reason value) {
	switch {
	case !ch.cut || !c.refused() || !reason.exists():
	case ch.released:
		reason.setText("tool_calls")
	default:
		reason.setText("stop")
	}
}

func (ch *choice) lastWords() string {
	words := ch.owed + ch.close()
	ch.owed = ""
	return words
}

// endMark ends the choices of a host that gives no finish reason.
func (c *chat) endMark(f *frame) {
	if c.done {
		return
	}
	c.done = true
	head := fmt.Sprintf(`"id":%s,"object":"chat.completion.chunk","created":%s,"model":%s`,
		cmp.Or(c.sample.get("id").raw, `""`), cmp.Or(c.sample.get("created").raw, "0"), cmp.Or(c.sample.get("model").raw, `""`))
	for _, index := range slices.Sorted(maps.Keys(c.choices)) {
		ch := c.choices[index]
		ch.finishCalls()
		f.then(func() {
			if words := ch.lastWords() + ch.declined.close(); words != "" {
				c.say("", fmt.Sprintf(`{%s,"choices":[{"index":%d,"delta":{"content":%s},"finish_reason":null}]}`, head, index, quote(words)))
			}
		})
	}
}

func (c *chat) complete() bool {
	for _, ch := range c.choices {
		if !ch.finished && !c.done {
			return false
		}
	}
	return c.done || len(c.choices) > 0
}

func (c *chat) keepAlive() string {
	if _, binary := c.framing.(*eventStream); binary {
		return ""
	}
	return ": keep-alive\n\n"
}
