package reply

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"drawbar/internal/flow"
)

// responses reads the Responses API. Its stream gives each item up to four times: announced,
// in pieces, when it is done, and in the closing copy of the whole response.
type responses struct {
	*reader
	items    []*item
	byIndex  map[int]*item
	byID     map[string]*item
	byCallID map[string]*item
	flushed  int // items whose texts a closing event has ended
	ended    bool

	// As written:
	id       string
	edits    map[string]string // of whole texts, by the model's own
	shown    []string          // items that are done
	cutFrom  *item
	next     int // sequence number
	shift    int // from the provider's numbers to ours
	numbered bool
}

func newResponses(r *reader) *responses {
	return &responses{
		reader: r, edits: map[string]string{},
		byIndex: map[int]*item{}, byID: map[string]*item{}, byCallID: map[string]*item{},
	}
}

func (r *responses) read(f *frame) {
	event := f.root
	if r.whole() {
		r.response(f, event, true)
		return
	}
	switch kind := cmp.Or(event.get("type").text(), f.name); kind {
	case "error":
		r.abandon()
	case "response.failed":
		r.abandon()
		r.response(f, event.get("response"), true)
	case "response.completed", "response.incomplete", "response.done":
		r.ended = true
		r.response(f, event.get("response"), true)
	case "response.output_item.added", "response.output_item.done":
		r.item(f, event.get("item"), strings.HasSuffix(kind, ".done"))
	default:
		subject, stage, _ := strings.Cut(strings.TrimPrefix(kind, "response."), ".")
		switch {
		case event.get("response").is('{'):
			r.response(f, event.get("response"), false)
		case kind == "" && event.reportsError():
			r.abandon()
		case textKeys[subject] != "" || subject == "content_part":
			r.textEvent(f, r.itemOf(f), subject, stage)
		case kindsByEvent[subject] != nil:
			r.callEvent(f, r.itemOf(f), kindsByEvent[subject], stage)
		case strings.HasPrefix(kind, "response.") && (event.get("output_index").exists() || event.get("item_id").exists()):
			r.place(f, r.itemOf(f), nil)
		}
	}
	f.then(func() { r.renumber(f) })
}

// event writes an event of our own about an item.
func (r *responses) event(kind string, index int, rest string) {
	number := ""
	if r.numbered {
		number = `,"sequence_number":` + strconv.Itoa(r.next)
		r.next, r.shift = r.next+1, r.shift+1
	}
	r.say(kind, fmt.Sprintf(`{"type":%q%s,"output_index":%d,%s}`, kind, number, index, rest))
}

func (r *responses) renumber(f *frame) {
	number := f.root.get("sequence_number")
	n, err := strconv.Atoi(number.raw)
	switch {
	case err != nil:
	case f.dropped:
		r.shift--
	default:
		number.replace(strconv.Itoa(n + r.shift))
		r.numbered, r.next = true, n+r.shift+1
	}
}

func (r *responses) count(usage value) {
	if usage.exists() {
		r.usage = flow.Usage{Input: usage.get("input_tokens").count(), Output: usage.get("output_tokens").count()}
	}
}

func (r *responses) complete() bool { return r.ended }

// keepAlive is an event, as comments do not restart Codex's timer. It repeats the last
// number, and lists the items so far for clients that take it as the state of the response.
func (r *responses) keepAlive() string {
	return r.framing.format("response.in_progress", fmt.Sprintf(
		`{"type":"response.in_progress","sequence_number":%d,"response":{"id":%s,"object":"response","status":"in_progress","output":[%s]}}`,
		max(r.next-1, 0), quote(r.id), strings.Join(r.shown, ",")))
}
