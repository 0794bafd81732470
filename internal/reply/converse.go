package reply

import (
	"errors"
	"fmt"

	"drawbar/internal/flow"
)

// converse reads Bedrock's Converse and ConverseStream.
type converse struct {
	blocks
	providers map[int]bool // the blocks that are calls of the provider's own tools
}

func newConverse(r *reader) *converse {
	c := &converse{providers: map[int]bool{}}
	c.blocks = blocks{reader: r, words: c, byIndex: map[int]*block{}}
	return c
}

func (c *converse) read(f *frame) {
	event := f.root
	if c.whole() {
		c.count(event.get("usage"))
		c.content(f, event.get("output").get("message").get("content"), event.get("stopReason"), func(element value) part {
			use := element.get("toolUse")
			return part{words: element.get("text"), use: use, call: c.callOf(f, use)}
		})
		return
	}
	switch index := event.get("contentBlockIndex"); f.name {
	case "contentBlockStart":
		k, use := c.start(index), event.get("start").get("toolUse")
		k.call = c.callOf(f, use)
		c.providers[k.index] = use.exists() && k.call == nil
		c.place(f, k, index, nil)
	case "contentBlockDelta":
		delta := event.get("delta")
		arguments := delta.get("toolUse").get("input")
		if k := c.find(index); arguments.exists() && k.call == nil && !c.providers[k.index] {
			c.fail(errors.New("it has arguments that belong to no call"))
		}
		c.delta(f, index, delta.get("text"), arguments)
	case "contentBlockStop":
		c.stop(f, index)
	case "messageStop":
		c.stopped = true
		c.end(f, event.get("stopReason"))
	case "metadata":
		c.count(event.get("usage"))
	case "":
		c.fail(errors.New("an event has no name"))
	}
}

func (c *converse) callOf(f *frame, use value) *call {
	if !use.exists() || use.get("type").text() == "server_tool_use" {
		return nil
	}
	return c.begin(f, use.get("toolUseId").text(), use.get("name").text())
}

func (c *converse) count(usage value) {
	c.usage = flow.Usage{
		Input:  usage.get("inputTokens").count() + usage.get("cacheReadInputTokens").count() + usage.get("cacheWriteInputTokens").count(),
		Output: usage.get("outputTokens").count(),
	}
}

// keepAlive is an event of no known type: the API has none for the purpose, and AWS's SDKs allow for new ones.
func (c *converse) keepAlive() string { return c.framing.format("ping", "{}") }

// startText writes nothing, as a block of text is not announced.
func (*converse) startText(int) {}

func (c *converse) addText(index int, text string) {
	c.say("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s}`, index, c.textBlock(text)))
}

func (c *converse) addArguments(index int, json string) {
	c.say("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":{"toolUse":{"input":%s}}}`, index, quote(json)))
}

func (c *converse) stopBlock(index int) {
	c.say("contentBlockStop", fmt.Sprintf(`{"contentBlockIndex":%d}`, index))
}

func (*converse) textBlock(text string) string { return `{"text":` + quote(text) + `}` }
