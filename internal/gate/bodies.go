package gate

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"unicode/utf8"

	"drawbar/internal/body"
	"drawbar/internal/trace"
)

// maxKeeping is how many bodies may wait to be redacted and recorded, before the end of the next one waits too.
const maxKeeping = 16

// A keptBody is the start of a body as it crossed the gate, with decoys and not credentials in it.
type keptBody struct {
	io.ReadCloser
	direction, contentType string
	codings                []string

	mu    sync.Mutex // a request's body may still be going out when its reply ends
	start []byte
	size  int64
}

func keep(direction string, header http.Header, source io.ReadCloser) *keptBody {
	return &keptBody{ReadCloser: source, direction: direction, contentType: header.Get("Content-Type"), codings: body.Codings(header)}
}

func (k *keptBody) Read(p []byte) (int, error) {
	n, err := k.ReadCloser.Read(p)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.start, k.size = append(k.start, p[:min(n, trace.MaxBody-len(k.start))]...), k.size+int64(n)
	return n, err
}

// keepSent copies the body of out, if the settings ask for that.
func (x *exchange) keepSent(out *http.Request) {
	switch {
	case !x.settings.KeepBodies || out.ContentLength == 0:
	case out.GetBody != nil: // it is in memory, and may be sent more than once
		whole, _ := out.GetBody()
		x.bodies[0] = keep(trace.BodySent, out.Header, whole)
		_, _ = io.Copy(io.Discard, x.bodies[0])
	default:
		x.bodies[0] = keep(trace.BodySent, out.Header, out.Body)
		out.Body = x.bodies[0]
	}
}

// keepReceived is [exchange.keepSent] for the reply as the client gets it.
func (x *exchange) keepReceived(reply *http.Response) {
	if x.settings.KeepBodies && hasContent(reply) {
		x.bodies[1] = keep(trace.BodyReceived, reply.Header, reply.Body)
		reply.Body = x.bodies[1]
	}
}

// recordBodies works behind the exchange, since redacting takes time.
func (g *Gate) recordBodies(x *exchange) {
	id, bodies, host := x.id, x.bodies, x.request.Target.String()
	if bodies == [2]*keptBody{} {
		return
	}
	g.keeping <- struct{}{}
	g.inFlight.Add(1)
	go func() {
		defer func() { <-g.keeping; g.inFlight.Add(-1) }()
		for _, kept := range bodies {
			if kept == nil {
				continue
			}
			if event := kept.event(); event.Size > 0 {
				event.Host, event.Text = host, g.hide(event.Text)
				g.Recorder.Record(id, event)
			}
		}
	}()
}

// event holds no text for what is not UTF-8, in which no secret could be found.
func (k *keptBody) event() trace.Body {
	k.mu.Lock()
	content, size := k.start, k.size
	k.mu.Unlock()
	event := trace.Body{Direction: k.direction, ContentType: k.contentType, Size: size, Cut: size > int64(len(content))}
	if len(k.codings) > 0 {
		decoded, err := body.Decode(bytes.NewReader(content), k.codings)
		if err != nil {
			event.Binary = true
			return event
		}
		defer decoded.Close()
		content, err = io.ReadAll(io.LimitReader(decoded, trace.MaxBody))
		event.Cut = event.Cut || err != nil || len(content) == trace.MaxBody
	}
	if event.Cut { // half a secret would pass for ordinary text
		content = content[:bytes.LastIndexAny(content, " \t\r\n\",&")+1]
	}
	if event.Binary = !utf8.Valid(content); !event.Binary {
		event.Text = string(content)
	}
	return event
}
