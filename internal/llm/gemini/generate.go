// Package gemini reads generateContent requests, as the Gemini API, Vertex and Code Assist take them.
package gemini

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

// Generate is the [llm.Format] of generateContent, with its token counts and cached contents.
type Generate struct{}

// API implements [llm.Format].
func (Generate) API() string { return "gemini" }

// Match implements [llm.Format].
func (Generate) Match(r *flow.Request, route string) llm.Match {
	switch {
	case llm.EndsWith(route, ":generatecontent", ":streamgeneratecontent", ":counttokens"):
		return llm.Certain
	case llm.EndsWith(route, "/cachedcontents"):
		return llm.Possible
	case r.Upgrade() != "" && strings.Contains(route, "bidigeneratecontent"):
		return llm.Likely
	}
	return llm.No
}

// Shaped implements [llm.Format].
func (Generate) Shaped(has llm.Has) bool {
	return has("model") && (has("contents") || has("systeminstruction"))
}

// Field implements [llm.Format].
func (Generate) Field(_ http.Header, name string) llm.Field {
	switch name {
	case "systeminstruction":
		return llm.Field{Name: name, Read: func(it *llm.Item, v *wire.Value) { readContent(it, llm.SystemPrompt, v) }}
	case "contents":
		return llm.Field{Name: name, Read: readTurn}
	case "tools":
		return llm.Field{Name: name, Read: readTools}
	case "request", "generatecontentrequest":
		return llm.Field{Envelope: true}
	case "toolconfig":
		return llm.Setting(name, readToolConfig)
	case "cachedcontent":
		return llm.HeldByProvider
	case "sessionid":
		return llm.ConversationID
	case "labels":
		return llm.Ignored
	}
	return llm.Field{}
}

// Refuse implements [llm.Format].
func (Generate) Refuse(_ *flow.Request, status int, message string) flow.Reply {
	name := "FAILED_PRECONDITION"
	switch {
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge:
		name = "INVALID_ARGUMENT"
	case status == http.StatusForbidden:
		name = "PERMISSION_DENIED"
	case status >= http.StatusInternalServerError:
		name = "INTERNAL"
	}
	return flow.JSONReply(status, map[string]any{"error": map[string]any{"code": status, "status": name, "message": message}})
}

// list reads a repeated field. Google's own examples write one element without the brackets.
func list(v *wire.Value) []*wire.Value {
	if v.Kind() == wire.Array || v == nil {
		return v.Children()
	}
	return []*wire.Value{v}
}

func readTurn(it *llm.Item, content *wire.Value) {
	switch role := content.Get("role").Text(); role {
	case "model", "assistant":
		for _, part := range list(content.Get("parts")) {
			readTool(it, part, nil)
		}
		it.Skip(content)
	case "user", "":
		readContent(it, llm.UserMessage, content)
	default:
		readContent(it, llm.Outside("a message with role "+role), content)
	}
}

func readContent(it *llm.Item, from llm.Origin, content *wire.Value) {
	if !it.Expect(content, "a content", wire.Object) {
		return
	}
	parts := list(content.Get("parts"))
	texts := make([]string, len(parts))
	for i, part := range parts {
		it.Expect(part, "a part", wire.Object)
		texts[i] = part.Get("text").Text()
	}
	files := mentionedFiles(texts)
	for i, part := range parts {
		if path, ok := files[i]; ok {
			it.Message(llm.Outside(path), part.Get("text"))
		} else {
			it.Message(from, part.Get("text"))
		}
		readTool(it, part, parts[i+1:])
	}
}

// readTool reads a part that is a call or a result, whoever's turn it is in.
func readTool(it *llm.Item, part *wire.Value, following []*wire.Value) {
	readFile(it, part)
	if call := part.Get("functioncall"); call != nil {
		it.Call(call.Get("id").Text(), call.Get("name").Text(), call.Get("args"))
	}
	if result := part.Get("functionresponse"); result != nil {
		from := llm.Answer(result.Get("id").Text(), result.Get("name").Text())
		it.Data(from, result.Get("response"), `{"output":"`+llm.Hole+`"}`, attachments(result, following)...)
		for _, attached := range list(result.Get("parts")) {
			readFile(it, attached)
		}
	}
	if cmp.Or(part.Get("codeexecutionresult"), part.Get("toolresponse")) != nil {
		from := llm.Origin{Surface: flow.ToolResult, Source: "a tool of the provider's", Tool: providerTool(part)}
		it.Block(from.ByProvider(), part)
	}
}

// attachments finds a result's media. For a model that takes none inside a result, agents put it straight after.
func attachments(result *wire.Value, following []*wire.Value) (attached []llm.Attachment) {
	if inside := result.Get("parts"); len(list(inside)) > 0 {
		attached = append(attached, llm.Attachment{Value: inside, With: `[]`})
	}
	for _, part := range following {
		if cmp.Or(part.Get("inlinedata"), part.Get("filedata")) == nil {
			break
		}
		attached = append(attached, llm.Attachment{Value: part, With: `{"text":"` + llm.Hole + `"}`})
	}
	return attached
}

// mentionedFiles maps the parts that Gemini CLI adds for @path to their paths.
// A file is one whole part, and could equal a marker, so only the last end counts.
func mentionedFiles(texts []string) map[int]string {
	const start, heading, end = "\n--- Content from referenced files ---", "\nContent from @", "\n--- End of content ---"
	first := slices.Index(texts, start)
	if first < 0 {
		return nil
	}
	last := len(texts)
	for i := first; i < len(texts); i++ {
		if texts[i] == end && !strings.HasPrefix(texts[i-1], heading) {
			last = i
		}
	}
	files, path, isFile := map[int]string{}, "a mentioned file", false
	for i := first + 1; i < last; i++ {
		name, isHeading := strings.CutPrefix(texts[i], heading)
		if isFile = isHeading && !isFile; isFile {
			path = strings.TrimSuffix(name, ":\n")
		}
		files[i] = path
	}
	return files
}
