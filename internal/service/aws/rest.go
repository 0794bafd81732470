package aws

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

const (
	notInTable = "unknown operation"
	// maxPrefix is how many segments an emulator behind a reverse proxy may have in front.
	maxPrefix = 4
)

// Documented reads that the models leave out.
var unmodelled = []struct {
	api, method string
	route       call.Route
}{
	{"bedrock-runtime", http.MethodPost, "openai/v1/chat/completions"},
	{"cloudsearchdomain", http.MethodPost, "2013-01-01/search"},
	{"cognito-idp", http.MethodGet, "*/.well-known/jwks.json|openid-configuration"},
}

// readREST returns the operations that c's path names under method, if any.
func (c *apiCall) readREST(apis []*catalog.API, method string) (ops []flow.Operation) {
	segments := call.EscapedSegments(c.URL)
	for _, known := range unmodelled {
		if known.method == method && known.route.Match(segments) && c.URL.RawQuery == "" && slices.Contains(apis, catalog.Named(known.api)) {
			return []flow.Operation{{Effect: flow.Read, Summary: c.line(known.api, method), Scope: known.api}}
		}
	}
	if !slices.ContainsFunc(apis, isREST) {
		return nil
	}
	safe := call.ByMethod(method) == flow.Read
	if c.queryErr != nil && !safe {
		return []flow.Operation{c.unreadable(apis[0].Name, c.queryErr)}
	}
	if s3 := s3Only()[0]; slices.Contains(apis, s3) {
		// S3 would take any path, so the control API's routes come first.
		others := slices.DeleteFunc(slices.Clone(apis), func(api *catalog.API) bool { return api == s3 })
		routed, asS3 := c.routed(others, method, segments), c.readS3(method)
		if len(routed) > 0 && flow.Worst(routed) <= flow.Worst(asS3) {
			return routed
		}
		return asS3
	}
	if !call.Tidy(segments) {
		op := c.unreadable(apis[0].Name, call.ErrUntidy)
		if safe {
			op.Effect = flow.Write
		}
		return []flow.Operation{op}
	}
	ops = c.routed(apis, method, segments)
	for skip := 1; len(ops) == 0 && c.host.kind == unknownHost && skip <= min(maxPrefix, len(segments)-1); skip++ {
		// What answers under a prefix may be some other program, so this never finds a read.
		ops = slices.DeleteFunc(c.routed(apis, method, segments[skip:]), func(op flow.Operation) bool {
			return op.Effect > min(flow.Write, call.ByMethod(method))
		})
	}
	return ops
}

func (c *apiCall) routed(apis []*catalog.API, method string, segments []string) (ops []flow.Operation) {
	var names []string
	for _, op := range catalog.Routed(apis, method, segments, c.hasMarker) {
		if slices.Contains(names, op.Name) { // an API that was renamed is in the table twice
			continue
		}
		r := reading{op: op}
		for name, value := range op.Route.Labels(segments) {
			r.labels = append(r.labels, field{name, value})
		}
		ops, names = append(ops, c.judge(r)), append(names, op.Name)
	}
	return ops
}

func (c *apiCall) hasMarker(marker string) bool {
	if header, ok := strings.CutPrefix(marker, "^"); ok {
		return c.Header.Get(header) != "" || len(c.query.values(header)) > 0 // presigning moves headers to the query
	}
	name, value, valued := strings.Cut(marker, "=")
	return slices.ContainsFunc(c.query, func(f field) bool { return f.name == name && (!valued || f.value == value) })
}

// unknown is a call that the table does not have. Its method and words can only make it worse than a write.
func (c *apiCall) unknown(service, method string, names ...string) flow.Operation {
	words := slices.Concat(names, c.query.values("Action"), []string{c.URL.Path})
	for _, f := range c.query {
		words = append(words, f.name)
	}
	effect := catalog.Guess(strings.Join(words, " "))
	for _, each := range append(call.Methods(c.Request), method) {
		effect = min(effect, call.ByMethod(each))
	}
	summary := c.line(service, method)
	if len(names) > 0 {
		summary += " " + call.Word(strings.Join(names, ","))
	}
	p := c.parameters(reading{}, c.Length > 0)
	return flow.Operation{Effect: effect, Summary: summary + " (" + notInTable + ")", Detail: p.detail(), Scope: service}
}

func (c *apiCall) unreadable(service string, why error) flow.Operation {
	return flow.Operation{Effect: flow.Destructive, Summary: c.line(service, c.Method), Scope: service, Unread: why}
}

// line leaves out the query, which may hold a signature.
func (c *apiCall) line(service, method string) string {
	return service + " " + call.Word(method) + " " + call.Word(c.URL.EscapedPath())
}
