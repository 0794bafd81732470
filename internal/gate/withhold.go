package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const maxErrorReply = 64 << 10

// addEdits takes the denied tools out of the request, and puts a notice in place of each withheld span.
func (x *exchange) addEdits(decision policy.Decision) {
	x.edits.Remove = decision.Remove
	if len(decision.Withhold) == 0 {
		return
	}
	texts := map[int]string{}
	maps.Copy(texts, x.edits.Texts)
	for _, finding := range decision.Withhold {
		texts[finding.Index] = policy.Notice(finding)
		delete(x.edits.Swaps, finding.Index)
	}
	x.edits.Texts = texts
}

// edit gives out the edited body.
func (x *exchange) edit(out *http.Request) error {
	edited, err := x.turn.Edit(x.edits)
	if err != nil {
		return fmt.Errorf("edit what the model would read: %w", err)
	}
	x.replaceBody(out, edited)
	return nil
}

func (x *exchange) replaceBody(out *http.Request, edited []byte) {
	out.Header = out.Header.Clone()
	out.Header.Del("Content-Encoding")
	out.Header.Del("Content-Length")
	out.ContentLength, out.TransferEncoding = int64(len(edited)), nil
	x.setBody(out, bytes.NewReader(edited))
}

// explainRejection says which edit a provider may have objected to, in the log and in
// the error that the agent shows. The original is never sent in its place.
func (g *Gate) explainRejection(x *exchange, reply *http.Response, findings []flow.Finding) {
	if reply.StatusCode != http.StatusBadRequest && reply.StatusCode != http.StatusForbidden &&
		reply.StatusCode != http.StatusUnprocessableEntity {
		return
	}
	var sources []string
	for _, finding := range findings {
		sources = append(sources, plain.Line(plain.Clip(finding.Span.Source, shortestCut)))
	}
	slices.Sort(sources)
	note := "Drawbar had withheld text from " + plain.Clip(strings.Join(slices.Compact(sources), ", "), 500) +
		" in this request, which may be why it was rejected; the original was not sent"
	g.Recorder.Record(x.id, trace.Notice{
		Topic: "prompt-injection", Message: fmt.Sprintf("%s answered %d: %s", x.request.Target, reply.StatusCode, note),
	})

	if !hasContent(reply) || decode(reply) != nil {
		return
	}
	rest := reply.Body
	head, _ := io.ReadAll(io.LimitReader(rest, maxErrorReply)) // a broken reply breaks again below
	reply.Body = readCloser{io.MultiReader(bytes.NewReader(appendToMessage(head, " ("+note+")")), rest), rest.Close}
	forgetLength(reply)
}

// appendToMessage extends the provider's own message: error.message, or Bedrock's at the top.
func appendToMessage(envelope []byte, text string) []byte {
	message := gjson.GetBytes(envelope, "error.message")
	if !message.Exists() {
		message = gjson.GetBytes(envelope, "message")
	}
	if message.Type != gjson.String || message.Index == 0 {
		return envelope
	}
	quoted, _ := json.Marshal(message.Str + text) // a string always encodes
	return slices.Concat(envelope[:message.Index], quoted, envelope[message.Index+len(message.Raw):])
}
