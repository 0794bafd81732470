// Package bedrock reads Amazon Bedrock's Converse API. Package anthropic reads InvokeModel.
package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/wire"
)

// Converse is the [llm.Format] of Converse, ConverseStream and CountTokens.
type Converse struct{}

// In base64 no secret could be redacted. A client that gets no count makes an estimate.
var errEncoded = fmt.Errorf("%w: counting the tokens of a request that is in base64", errors.ErrUnsupported)

// native reads what additionalModelRequestFields passes on to the model in its own form.
var native anthropic.Messages

// API implements [llm.Format].
func (Converse) API() string { return "bedrock" }

// Match implements [llm.Format].
func (Converse) Match(r *flow.Request, route string) llm.Match {
	switch {
	case !llm.OnBedrock(route, "/converse", "/converse-stream", "/count-tokens"):
		return llm.No
	case strings.Contains(r.Target.Host, "bedrock-runtime"):
		return llm.Certain
	}
	return llm.Likely
}

// Shaped implements [llm.Format]. A stored prompt needs no messages.
func (Converse) Shaped(has llm.Has) bool {
	return has("messages") || has("promptvariables") || has("input")
}

// Field implements [llm.Format].
func (Converse) Field(header http.Header, name string) llm.Field {
	switch name {
	case "system":
		return llm.Field{Name: name, Read: func(it *llm.Item, v *wire.Value) { readBlock(it, llm.SystemPrompt, v) }}
	case "messages":
		return llm.Field{Name: name, Read: readMessage}
	case "toolconfig", "additionalmodelrequestfields", "input", "converse":
		return llm.Field{Envelope: true}
	case "invokemodel":
		return llm.Field{Name: name, Read: func(it *llm.Item, _ *wire.Value) { it.Fail(errEncoded) }}
	case "tools":
		return llm.Field{Name: name, Read: readTool}
	case "toolchoice":
		return llm.Setting(name, readChoice)
	case "mcpservers":
		return native.Field(header, name)
	case "promptvariables":
		return llm.HeldByProvider
	case "requestmetadata":
		return llm.Ignored
	}
	return llm.Field{}
}

// Refuse implements [llm.Format].
func (Converse) Refuse(_ *flow.Request, status int, message string) flow.Reply {
	return llm.BedrockRefusal(status, message)
}

func readMessage(it *llm.Item, message *wire.Value) {
	content := message.Get("content")
	if !it.Expect(message, "a message", wire.Object) || !it.Expect(content, "content", wire.Array, wire.Absent) {
		return
	}
	role := message.Get("role").Text()
	if role == "assistant" {
		for _, block := range content.Children() {
			readUse(it, block)
		}
		it.Skip(message)
		return
	}
	from := llm.OriginOfRole(role)
	for _, block := range content.Children() {
		readBlock(it, from, block)
	}
}

func readBlock(it *llm.Item, from llm.Origin, block *wire.Value) {
	if block.Kind() == wire.String {
		it.Message(from, block)
		return
	}
	it.Expect(block, "a content block", wire.Object)
	it.Message(from, block.Get("text"))
	it.Message(from, block.Get("guardcontent").Get("text").Get("text"))
	if tool := cmp.Or(block.Get("tooladdition"), block.Get("toolremoval")).Get("tool"); tool != nil {
		it.Refer(referenceName(tool), block)
	}
	readUse(it, block)
	for _, kind := range []string{"document", "searchresult"} {
		it.Block(llm.Outside("an attached document"), block.Get(kind))
	}
}

// readUse reads a call, a result or an attachment. The provider's own tools answer in the model's turn.
func readUse(it *llm.Item, block *wire.Value) {
	readLocation(it, block)
	if call := block.Get("tooluse"); call != nil {
		it.Call(call.Get("tooluseid").Text(), call.Get("name").Text(), call.Get("input"))
	}
	if result := block.Get("toolresult"); result != nil {
		content := result.Get("content")
		for _, inner := range content.Children() {
			readLocation(it, inner)
		}
		it.Mixed(llm.Answer(result.Get("tooluseid").Text(), ""), content, "json", `[{"text":"`+llm.Hole+`"}]`)
	}
}

// readLocation notes an attachment in S3, where a bucket can be anyone's.
func readLocation(it *llm.Item, block *wire.Value) {
	for _, kind := range []string{"image", "document", "video", "audio"} {
		it.OfferURL(block.Get(kind).Get("source").Get("s3location").Get("uri"))
	}
}
