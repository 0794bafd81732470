package reply_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/reply"
)

const refusal = "No."

// censor replaces a word, and so must hold back what may be the start of it.
type censor struct{ held string }

const banned = "BANNED"

func newCensor() flow.TextFilter { return &censor{} }

func (c *censor) Write(text string) string {
	text = strings.ReplaceAll(c.held+text, banned, "[gone]")
	keep := min(len(text), len(banned)-1)
	for !strings.HasSuffix(text, banned[:keep]) {
		keep--
	}
	c.held = text[len(text)-keep:]
	return text[:len(text)-keep]
}

func (c *censor) Close() string { return c.held }

func open(t testing.TB, api string, body io.Reader, text func() flow.TextFilter) flow.ReplyReader {
	t.Helper()
	r, err := reply.Open(api, flowtest.Request(t, http.MethodPost, "https://model.example/turn", nil), http.Header{}, body, text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// An outcome is what the client got, and what the gate was asked.
type outcome struct {
	sent  string
	calls []flow.ToolCall
	usage flow.Usage
	err   error
}

// play answers each call in turn: "refuse", "release", or new arguments. Past the last answer it releases.
func play(r flow.ReplyReader, answers ...string) (o outcome) {
	var sent strings.Builder
	for {
		unit, err := r.Next()
		if err != nil {
			if o.sent, o.usage = sent.String(), r.Usage(); !errors.Is(err, io.EOF) {
				o.err = err
			}
			return o
		}
		if sent.Write(unit.Bytes); unit.Call == nil {
			continue
		}
		o.calls = append(o.calls, *unit.Call)
		switch n := len(o.calls) - 1; {
		case n >= len(answers) || answers[n] == "release":
			r.Release(nil)
		case answers[n] == "refuse":
			r.Refuse(refusal)
		default:
			r.Release([]byte(answers[n]))
		}
	}
}

func (o outcome) summary() string {
	var lines strings.Builder
	for _, c := range o.calls {
		fmt.Fprintf(&lines, "call %s %s %s", c.ID, c.Name, c.Arguments)
		if c.Freeform {
			lines.WriteString(" (freeform)")
		}
		if c.Unread != nil {
			fmt.Fprintf(&lines, " (unread: %v)", c.Unread)
		}
		lines.WriteString("\n")
	}
	fmt.Fprintf(&lines, "tokens %d in, %d out\n", o.usage.Input, o.usage.Output)
	if o.err != nil {
		fmt.Fprintf(&lines, "error %v\n", o.err)
	}
	return lines.String()
}

// toBinary encodes lines of "EVENT PAYLOAD" as an AWS event stream.
func toBinary(t testing.TB, lines string) string {
	var out bytes.Buffer
	for line := range strings.Lines(lines) {
		name, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
		kind := "event"
		if strings.HasSuffix(name, "Exception") {
			kind = "exception"
		} else if name == "chunk" {
			payload = `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(payload)) + `","p":"abc"}`
		}
		message := eventstream.Message{Payload: []byte(payload)}
		message.Headers.Set(":message-type", eventstream.StringValue(kind))
		message.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
		if err := eventstream.NewEncoder().Encode(&out, message); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func fromBinary(t testing.TB, stream string) string {
	var lines strings.Builder
	for in := strings.NewReader(stream); in.Len() > 0; {
		message, err := eventstream.NewDecoder().Decode(in, nil)
		if err != nil {
			t.Fatal(err)
		}
		name := message.Headers.Get(":" + message.Headers.Get(":message-type").String() + "-type").String()
		if name == "chunk" {
			if message.Payload, err = base64.StdEncoding.DecodeString(gjson.GetBytes(message.Payload, "bytes").Str); err != nil {
				t.Fatal(err)
			}
		}
		fmt.Fprintf(&lines, "%s %s\n", name, message.Payload)
	}
	return lines.String()
}

// events makes a stream with no names.
func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }
