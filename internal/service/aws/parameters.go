package aws

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/aws/sql"
	"drawbar/internal/service/call"
)

const (
	// A longer body that decides nothing is only shown in part, so that an upload stays streamed.
	maxWhole      = 1 << 20
	maxCauses     = 4
	maxStatements = 100 // shown in a summary, which is cut sooner
)

// parameters is what one pass over a request's parameters found.
type parameters struct {
	op *catalog.Operation // nil for an unknown route

	effect     flow.Effect // the worst that the operation's rules found
	causes     []string
	statements []string
	err        error // why the body was not read to its end

	json           []byte
	mentionsDryRun bool

	labels form
	shown  []parameter
	size   int    // of shown
	body   string // what is said of a body that has no parameters to show
}

type parameter struct {
	place, value string
	name         string // the last of its path
	depth        int
}

// parameters reads those in the path, query and headers, and in the body if asked.
func (c *apiCall) parameters(r reading, withBody bool) *parameters {
	p := &parameters{op: r.op, effect: flow.Read, labels: r.labels}
	w := walker{visit: p.add}
	if withBody {
		w.path, w.place, p.shown = make([]string, 0, 8), make([]byte, 0, 128), make([]parameter, 0, 8)
	}
	w.form(c.query)
	w.form(r.posted)
	w.form(c.amzHeaders())
	switch {
	case r.inForm || c.Length == 0:
	case r.object || !withBody:
		p.body = c.bodySize()
	case c.Length > maxWhole && !p.decides():
		p.body = fmt.Sprintf("(at most the start of a body of %d bytes is shown)", c.Length)
		c.walkStart(&w)
	default:
		if err := c.walkBody(&w, p); err != nil {
			p.err, p.body = err, call.NotShown(err)
		}
	}
	return p
}

func (c *apiCall) amzHeaders() (headers form) {
	for name, values := range c.Header {
		if strings.HasPrefix(name, "X-Amz-") && !strings.HasPrefix(name, "X-Amz-Checksum-") && !inEnvelope(name) {
			headers = append(headers, field{strings.ToLower(name), strings.Join(values, ", ")})
		}
	}
	slices.SortFunc(headers, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return headers
}

func (c *apiCall) bodySize() string {
	if size := c.Header.Get("X-Amz-Decoded-Content-Length"); size != "" { // aws-chunked
		return "(a body of " + call.Word(size) + " bytes)"
	}
	if c.Length < 0 {
		return "(a body of no stated length)"
	}
	return fmt.Sprintf("(a body of %d bytes)", c.Length)
}

func (p *parameters) decides() bool { return p.op != nil && len(p.op.Rules) > 0 }

func (c *apiCall) walkStart(w *walker) {
	body, err := c.Body.Open()
	if err != nil {
		return
	}
	defer body.Close()
	// A fault only ends what is shown, and there is one where the text is cut.
	start, _ := io.ReadAll(io.LimitReader(body, call.MaxDetail/2))
	if bytes.HasPrefix(start, []byte("{")) {
		_ = w.json(start)
	} else if bytes.HasPrefix(start, []byte("<")) {
		_ = w.xml(start)
	}
}

func (c *apiCall) walkBody(w *walker, p *parameters) error {
	decides := p.decides()
	inXML := p.op != nil && p.op.API.Speaks(catalog.RestXML)
	inCBOR := strings.Contains(call.MediaType(c.Request), "cbor") && (p.op == nil || !isREST(p.op.API))
	limit := int64(maxBody)
	if inCBOR {
		limit = maxCBOR
	}
	content, err := call.Text(c.Request, limit)
	if err == nil && inCBOR {
		content, err = cborAsJSON(content)
	}
	start := bytes.TrimSpace(content)
	switch {
	case err != nil || len(start) == 0:
		return err
	case inXML && (decides || start[0] == '<'):
		return w.xml(content)
	case decides || start[0] == '{' || start[0] == '[':
		p.json = content
		return w.json(content)
	}
	p.body = c.bodySize() // with no names, its secrets cannot be told
	return nil
}

func (p *parameters) add(path []string, place []byte, value string) {
	if len(path) == 0 {
		path = []string{""}
	}
	if p.op != nil {
		p.mentionsDryRun = p.mentionsDryRun || path[0] == p.op.DryRunName
		for _, rule := range p.op.Rules {
			if named, ok := rule.Match(path, value); ok && rule.SQL {
				value = p.addSQL(value)
			} else if ok {
				p.addCause(rule, named, value)
			}
		}
	}
	if p.size <= call.MaxDetail {
		p.shown = append(p.shown, parameter{string(place), p.conceal(path, value), path[len(path)-1], len(path)})
		p.size += len(place) + len(p.shown[len(p.shown)-1].value) + len(" = \n")
	}
}

// addSQL returns the text without its passwords.
func (p *parameters) addSQL(text string) string {
	effect, err := sql.Effect(text)
	text = sql.Conceal(text)
	switch {
	case effect < p.effect: // first, so that cutting the summary cannot hide it
		p.statements = slices.Insert(p.statements, 0, text)
	case len(p.statements) < maxStatements:
		p.statements = append(p.statements, text)
	}
	p.effect, p.err = min(p.effect, effect), cmp.Or(p.err, err)
	return text
}

func (p *parameters) addCause(rule catalog.Rule, named []string, value string) {
	p.effect = flow.Destructive
	if len(p.causes) == maxCauses || slices.ContainsFunc(named, func(name string) bool { return len(name) > maxName }) {
		return
	}
	cause := call.Word(strings.Join(named, "."))
	if rule.TestsValue() {
		cause += "=" + shortWord(value)
	}
	if !slices.Contains(p.causes, cause) {
		p.causes = append(p.causes, cause)
	}
}
