package sigv4

import (
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

type param struct{ name, value, raw string }

// params drops nothing, where url.ParseQuery would drop a pair with a ";" or a stray "%".
func params(query string) iter.Seq[param] {
	return func(yield func(param) bool) {
		for raw := range strings.SplitSeq(query, "&") {
			name, value, _ := strings.Cut(raw, "=")
			if raw != "" && !yield(param{unescape(name), unescape(value), raw}) {
				return
			}
		}
	}
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func escape(text string) string { return httpbinding.EscapePath(text, true) }

func canonicalQuery(query string, without ...string) string {
	var sorted []param
	for p := range params(query) {
		if !slices.Contains(without, p.name) {
			sorted = append(sorted, param{name: escape(p.name), value: escape(p.value)})
		}
	}
	slices.SortFunc(sorted, func(a, b param) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.value, b.value)) })
	pairs := make([]string, len(sorted))
	for i, p := range sorted {
		pairs[i] = p.name + "=" + p.value
	}
	return strings.Join(pairs, "&")
}

// canonicalPaths returns each way in which clients write u's path for the service. An S3 key
// is escaped once and keeps its dots and slashes. Elsewhere the path is escaped a second
// time, and most SDKs tidy it first. Whichever the client used is the one signed again.
func (c *Claim) canonicalPaths(u *url.URL) []string {
	sent := cmp.Or(u.EscapedPath(), "/")
	if c.ForS3() {
		return slices.Compact([]string{sent, httpbinding.EscapePath(cmp.Or(u.Path, "/"), false)})
	}
	tidy := path.Clean(sent)
	if strings.HasSuffix(sent, "/") && tidy != "/" {
		tidy += "/"
	}
	return slices.Compact([]string{httpbinding.EscapePath(tidy, false), httpbinding.EscapePath(sent, false)})
}

func (c *Claim) canonicalHeaders(r Received) (string, error) {
	var lines strings.Builder
	for _, name := range c.headers {
		values := slices.Clone(r.Header[http.CanonicalHeaderKey(name)])
		switch { // net/http keeps these three out of the header
		case name == "host":
			values = []string{r.Host}
		case name == "content-length" && len(values) == 0 && r.Length >= 0:
			values = []string{strconv.FormatInt(r.Length, 10)}
		case name == "transfer-encoding" && r.Length < 0:
			values = []string{"chunked"}
		case len(values) == 0:
			return "", fmt.Errorf("its signature covers the header %q, which is missing or does not pass a proxy", name)
		}
		for i, value := range values {
			values[i] = strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == '\t' }), " ")
		}
		lines.WriteString(name + ":" + strings.Join(values, ",") + "\n")
	}
	return lines.String(), nil
}
