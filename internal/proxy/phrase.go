package proxy

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

const maxPhrase = 1000

// A phrasedReply is one of the gate's own that has words for its status line, where net/http always
// writes the standard ones. pip and pnpm print nothing else of a refusal.
type phrasedReply struct {
	*http.Response
	phrase  string
	content []byte
}

func (p *phrasedReply) Error() string { return p.phrase }

// divertPhrased takes such a reply out of ReverseProxy's hands, which only an error does.
func divertPhrased(reply *http.Response) error {
	body, ok := reply.Body.(interface{ Phrase() string })
	if !ok || body.Phrase() == "" {
		return nil
	}
	content, err := io.ReadAll(reply.Body)
	if err != nil {
		return err
	}
	phrase := strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return '?'
		}
		return c
	}, body.Phrase())
	return &phrasedReply{reply, phrase[:min(len(phrase), maxPhrase)], content}
}

func (p *phrasedReply) write(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	if r.ProtoMajor == 1 && r.Body != nil { // many clients read no reply until they have sent everything
		_ = control.SetReadDeadline(time.Now().Add(drainTotal))
		_, _ = io.Copy(io.Discard, r.Body)
	}
	conn, buffered, err := control.Hijack()
	if err != nil { // HTTP/2 has no phrase
		maps.Copy(w.Header(), p.Header)
		w.WriteHeader(p.StatusCode)
		_, _ = w.Write(p.content)
		return
	}
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(drainTotal))
	p.Header.Set("Connection", "close")
	// The writer keeps its first error, and a client that has gone needs no reply.
	_, _ = fmt.Fprintf(buffered, "HTTP/1.1 %d %s\r\n", p.StatusCode, p.phrase)
	_ = p.Header.Write(buffered)
	if _, _ = buffered.WriteString("\r\n"); r.Method != http.MethodHead {
		_, _ = buffered.Write(p.content)
	}
	_ = buffered.Flush()
}
