// Package scripted is a model server that follows a script, so that a real agent
// can work offline and with no API key. It plays Anthropic Messages, OpenAI
// Responses and Chat Completions, and Gemini, streamed or not, on any host.
//
// It keeps no position: the next step follows from the history in each request,
// so retries, resumed conversations and several agents at once all work.
package scripted

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/body"
)

const maxBody = 256 << 20

// A Request is what the server received.
type Request struct {
	Method string
	Host   string
	Path   string // without the query
	Header http.Header
	Body   []byte // with Content-Encoding undone
	Main   bool   // a turn of the conversation, not routing, a title or other traffic
}

// A Server is an [http.Handler] that plays a script. It is safe for concurrent use.
type Server struct {
	steps []Step

	mu       sync.Mutex
	requests []Request
}

// New returns a server that takes the steps in order, and says [Done] after the last.
func New(steps ...Step) *Server { return &Server{steps: slices.Clone(steps)} }

// Requests returns every request so far, oldest first. Each is listed before it is answered.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// A dialect is one API's request, decoded from JSON.
type dialect interface {
	// conversation reports false for a request that is not a main turn.
	conversation(header http.Header) (conversation, bool)
	answer(w http.ResponseWriter, m move)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, err := readBody(w, r)
	request := dialectOf(r)
	next, main := move{text: aside}, false
	if err == nil && request != nil {
		if err = json.Unmarshal(content, request); err == nil {
			var c conversation
			if c, main = request.conversation(r.Header); main {
				next = c.next(s.steps)
			}
		}
	}
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.Host, r.URL.Path, r.Header.Clone(), content, main})
	s.mu.Unlock()

	switch {
	case r.Header.Get("Upgrade") != "":
		http.Error(w, "the scripted model speaks plain HTTP only", http.StatusUpgradeRequired)
	case request == nil:
		http.NotFound(w, r)
	case err != nil:
		http.Error(w, "read the request: "+err.Error(), http.StatusBadRequest)
	default:
		next.asked = len(content)
		request.answer(w, next)
	}
}

func dialectOf(r *http.Request) dialect {
	if r.Method != http.MethodPost {
		return nil
	}
	ends := func(suffix string) bool { return strings.HasSuffix(r.URL.Path, suffix) }
	switch {
	case ends("/messages"):
		return &messages{}
	case ends("/messages/count_tokens"):
		return fixed(object{"input_tokens": 1})
	case ends("/responses"):
		return &responses{}
	case ends("/chat/completions"):
		return &chat{}
	case ends(":generateContent"):
		return &generate{}
	case ends(":streamGenerateContent"):
		return &generate{stream: true}
	case ends(":countTokens"):
		return fixed(object{"totalTokens": 1})
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	decoded, err := body.Decode(r.Body, body.Codings(r.Header))
	if err != nil {
		return nil, err
	}
	defer decoded.Close()
	return io.ReadAll(http.MaxBytesReader(w, decoded, maxBody))
}

// A constant is an endpoint whose answer never varies.
type constant struct{ reply object }

func fixed(reply object) dialect { return &constant{reply} }

func (*constant) conversation(http.Header) (conversation, bool) { return conversation{}, false }
func (c *constant) answer(w http.ResponseWriter, _ move)        { writeJSON(w, c.reply) }
