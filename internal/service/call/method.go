package call

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// ByMethod returns the effect that HTTP promises for method.
func ByMethod(method string) flow.Effect {
	switch {
	case method == http.MethodGet, method == http.MethodHead, method == http.MethodOptions:
		return flow.Read
	case strings.EqualFold(method, http.MethodDelete):
		return flow.Destructive
	}
	return flow.Write
}

// CGI and Rack read "_" in a header's name as "-".
var overrideHeaders = []string{"x-http-method-override", "x-http-method", "x-method-override"}

// Methods returns r's method, and then each other one that an override header
// or a _method parameter in the URL asks for. A service classes the call under
// all of them and keeps the worst, so an override can never lower the class.
func Methods(r *flow.Request) []string {
	asked := append(FormValues(r.URL.RawQuery, "_method"), r.Method) // some servers ignore its case
	for name, values := range r.Header {
		if isOverride(name) {
			asked = append(asked, strings.Split(strings.Join(values, ","), ",")...)
		}
	}
	slices.Sort(asked) // the same order each time
	return withMethods([]string{r.Method}, asked)
}

func isOverride(header string) bool {
	header = strings.ReplaceAll(header, "_", "-")
	return slices.ContainsFunc(overrideHeaders, func(name string) bool { return strings.EqualFold(name, header) })
}

// FormMethods is [Methods] for servers that, like Rails, also take _method
// from a posted form. It reads a form of at most limit bytes, not counting files.
func FormMethods(r *flow.Request, limit int64) ([]string, error) {
	methods := Methods(r)
	switch {
	case !strings.EqualFold(r.Method, http.MethodPost):
		return methods, nil
	case isMultipart(r):
		err := eachPart(r, limit, func(name, value string) error {
			if strings.Trim(name, "[] ") == "_method" {
				methods = withMethods(methods, []string{value})
			}
			return nil
		})
		return methods, err
	case MayBeForm(r) && isEncoded(r):
		return methods, errEncodedForm
	case MayBeForm(r):
		content, err := Text(r, limit)
		return withMethods(methods, FormValues(string(content), "_method")), err
	}
	return methods, nil
}

var knownMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions,
	http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// withMethods leaves out words that are no method: servers ignore them.
func withMethods(methods, more []string) []string {
	for _, method := range more {
		method = strings.ToUpper(strings.TrimSpace(method))
		if slices.Contains(knownMethods, method) && !slices.Contains(methods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

// FormValues returns every value that some server might find under name in a
// query or URL-encoded form. Unlike [url.ParseQuery] it also splits at ";" and
// keeps what is badly escaped, so use it to raise a class, never to lower one.
func FormValues(form, name string) []string {
	var values []string
	for pair := range strings.FieldsFuncSeq(form, isSeparator) {
		key, value, _ := strings.Cut(pair, "=")
		// Rack reads "[name]" and " name" as name.
		if strings.Trim(unescape(key), "[] ") == name {
			values = append(values, unescape(value))
		}
	}
	return values
}

func isSeparator(r rune) bool { return r == '&' || r == ';' }

func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}
