package reply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// anthropic reads the Messages API, also as Bedrock and Vertex serve it.
type anthropic struct {
	blocks
	named  bool   // events have their type as their name
	inputs [3]int // tokens that were new, written to the cache and read from it
}

func newAnthropic(r *reader) *anthropic {
	a := &anthropic{}
	a.blocks = blocks{reader: r, words: a, byIndex: map[int]*block{}}
	return a
}

func (a *anthropic) read(f *frame) {
	event := f.root
	kind := cmp.Or(event.get("type").text(), f.name)
	if a.whole() {
		a.message(f, event)
		return
	}
	if strings.HasPrefix(kind, "content_block_") {
		// The SDKs skip an event by its name, and would then read other arguments than we did.
		if len(a.byIndex) == 0 {
			a.named = f.name == kind
		} else if a.named != (f.name == kind) {
			a.fail(errors.New("the name of an event is not its type"))
		}
	}
	switch kind {
	case "message_start":
		a.message(f, event.get("message")) // it has content when the provider's sandbox calls a tool
	case "content_block_start":
		a.blockStart(f, event.get("index"), event.get("content_block"))
	case "content_block_delta":
		delta := event.get("delta")
		words, arguments := delta.get("text"), delta.get("partial_json")
		k := a.byIndex[event.get("index").index(0)]
		if arguments.exists() && (k == nil || k.call != nil && delta.get("type").text() != "input_json_delta") {
			a.fail(errors.New("it has arguments that not every client would give to the same call"))
		}
		a.delta(f, event.get("index"), words, arguments)
	case "content_block_stop":
		a.stop(f, event.get("index"))
	case "message_delta":
		a.count(event.get("usage"))
		if reason := event.get("delta").get("stop_reason"); reason.exists() {
			a.end(f, reason)
		}
	case "message_stop":
		a.stopped = true
		a.end(f, value{})
	case "error":
		a.abandon()
	}
}

func (a *anthropic) message(f *frame, message value) {
	a.count(message.get("usage"))
	a.content(f, message.get("content"), message.get("stop_reason"), func(element value) part {
		switch element.get("type").text() {
		case "tool_use":
			return part{use: element, call: a.begin(f, element.get("id").text(), element.get("name").text())}
		case "text":
			return part{words: element.get("text")}
		}
		return part{}
	})
}

func (a *anthropic) blockStart(f *frame, index, content value) {
	k := a.start(index)
	switch content.get("type").text() {
	case "tool_use":
		k.call = a.begin(f, content.get("id").text(), content.get("name").text())
		input := content.get("input")
		if input.exists() && strings.Trim(input.raw, `{}"`+space) != "" {
			k.input = strings.Clone(input.raw)
			a.keep(len(k.input))
		}
		a.place(f, k, index, func() {
			if k.call.rewritten && k.input != "" {
				input.replace(k.call.arguments)
			}
		})
	case "text":
		words := content.get("text")
		a.place(f, k, index, func() { a.speak(k, words) })
	default:
		a.place(f, k, index, nil)
	}
}

// count takes totals so far. A later event may leave some out.
func (a *anthropic) count(usage value) {
	for i, key := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
		a.inputs[i] = cmp.Or(usage.get(key).count(), a.inputs[i])
	}
	a.usage.Input = a.inputs[0] + a.inputs[1] + a.inputs[2]
	a.usage.Output = cmp.Or(usage.get("output_tokens").count(), a.usage.Output)
}

func (a *anthropic) keepAlive() string { return a.framing.format("ping", `{"type":"ping"}`) }

func (a *anthropic) event(kind string, index int, rest string) {
	a.say(kind, fmt.Sprintf(`{"type":%q,"index":%d%s}`, kind, index, rest))
}

func (a *anthropic) startText(index int) {
	a.event("content_block_start", index, `,"content_block":`+a.textBlock(""))
}

func (a *anthropic) addText(index int, text string) {
	a.event("content_block_delta", index, `,"delta":{"type":"text_delta","text":`+quote(text)+`}`)
}

func (a *anthropic) addArguments(index int, json string) {
	a.event("content_block_delta", index, `,"delta":{"type":"input_json_delta","partial_json":`+quote(json)+`}`)
}

func (a *anthropic) stopBlock(index int) { a.event("content_block_stop", index, "") }

func (*anthropic) textBlock(text string) string { return `{"type":"text","text":` + quote(text) + `}` }
