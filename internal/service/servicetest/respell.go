package servicetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A spelling is a request in pieces that are easy to change. Its path is as sent.
type spelling struct {
	method, origin, path, query string
	headers                     []string
	body                        []byte
}

func spell(c testCase) spelling {
	rest, query, _ := strings.Cut(c.url, "?")
	scheme, rest, _ := strings.Cut(rest, "://")
	host, path, _ := strings.Cut(rest, "/")
	return spelling{c.method, scheme + "://" + host, "/" + path, query, slices.Clone(c.headers), bytes.Clone(c.body)}
}

func (s *spelling) url() string { return strings.TrimSuffix(s.origin+s.path+"?"+s.query, "?") }

func (s *spelling) String() string {
	return fmt.Sprintf("%s %s %q %.200q", s.method, s.url(), s.headers, s.body)
}

// header returns the index of the first value of name, or -1.
func (s *spelling) header(name string) int {
	for i := 0; i < len(s.headers); i += 2 {
		if strings.EqualFold(s.headers[i], name) {
			return i + 1
		}
	}
	return -1
}

func (s *spelling) addParameter(separator, pair string) {
	s.query = strings.TrimPrefix(s.query+separator+pair, separator)
}

// replace changes one match of pattern in text, chosen at random.
func replace(random *rand.Rand, text, pattern string, with func(string) string) string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatchIndex(text, -1)
	if len(matches) == 0 {
		return text
	}
	m := matches[random.IntN(len(matches))]
	start, end := m[len(m)-2], m[len(m)-1] // the last group, if there is one
	return text[:start] + with(text[start:end]) + text[end:]
}

func inPath(pattern string, with func(string) string) respelling {
	return func(random *rand.Rand, s *spelling) { s.path = "/" + replace(random, s.path[1:], pattern, with) }
}

func inQuery(pattern string, with func(string) string) respelling {
	return func(random *rand.Rand, s *spelling) { s.query = replace(random, s.query, pattern, with) }
}

func inJSON(pattern string, with func(string) string) respelling {
	return func(random *rand.Rand, s *spelling) {
		if bytes.HasPrefix(s.body, []byte("{")) {
			s.body = []byte(replace(random, string(s.body), pattern, with))
		}
	}
}

func inType(with func(string) []string) respelling {
	return func(_ *rand.Rand, s *spelling) {
		if i := s.header("Content-Type"); i >= 0 {
			values := with(s.headers[i])
			s.headers[i] = values[0]
			for _, value := range values[1:] {
				s.headers = append(s.headers, "Content-Type", value)
			}
		}
	}
}

func around(before, after string) func(string) string {
	return func(text string) string { return before + text + after }
}

func percent(c string) string { return fmt.Sprintf("%%%02X", c[0]) }

// A respelling leaves a request that some server or front end takes for the one before.
type respelling func(*rand.Rand, *spelling)

const (
	segment = `[^/]+`
	letter  = `(?:^|[^%\w])([a-zA-Z_])`
	key     = `[{,]\s*("\w+"\s*:)`
	member  = `[{,]\s*("\w+"\s*:\s*(?:true|false|\d+|"[^"\\]*"))`
)

var respellings = map[string]respelling{
	"method in lower case": func(_ *rand.Rand, s *spelling) { s.method = strings.ToLower(s.method) },
	"override to GET":      func(_ *rand.Rand, s *spelling) { s.headers = append(s.headers, "X-HTTP-Method-Override", "GET") },
	"_method=GET":          func(_ *rand.Rand, s *spelling) { s.addParameter("&", "_method=GET") },
	"method in a header": func(random *rand.Rand, s *spelling) {
		name := []string{"X-HTTP-Method-Override", "X-Method-Override", "X_HTTP_METHOD_OVERRIDE"}[random.IntN(3)]
		if s.method != http.MethodPost {
			s.method, s.headers = http.MethodPost, append(s.headers, name, s.method)
		}
	},

	"dot segment":      inPath(segment, around("./", "")),
	"dot-dot segment":  inPath(segment, around("x/../", "")),
	"escaped dots":     inPath(segment, around("x/%2e%2E/", "")),
	"doubled slash":    inPath(segment, around("/", "")),
	"final slash":      inPath(`[^/]$`, around("", "/")),
	"escaped slash":    inPath(`/`, percent),
	"escaped letter":   inPath(letter, percent),
	"path parameter":   inPath(segment, around("", ";x=1")),
	"path in capitals": inPath(segment, strings.ToUpper),

	"escaped letter in the query": inQuery(letter, percent),
	"parameter given before":      inQuery(`(?:^|&)([^&=]+=)`, func(name string) string { return name + "false&" + name }),
	"parameter given after": inQuery(`[^&=]+=[^&]*`, func(pair string) string {
		return pair + "&" + pair[:strings.IndexByte(pair, '=')] + "=false"
	}),
	"semicolon in the query": inQuery(`[^&]+`, around("x=1;", "")),

	"type in capitals": inType(func(t string) []string {
		kind, _, _ := strings.Cut(t, ";")
		return []string{strings.ToUpper(kind) + t[len(kind):]}
	}),
	"type given before": inType(func(t string) []string { return []string{"text/plain", t} }),
	"type given after":  inType(func(t string) []string { return []string{t, "text/plain"} }),
	"types in a list":   inType(func(t string) []string { return []string{"text/plain, " + t} }),
	"charset":           inType(func(t string) []string { return []string{t + "; charset=UTF-8"} }),
	"UTF-7": func(random *rand.Rand, s *spelling) {
		if i := s.header("Content-Type"); i >= 0 && bytes.HasPrefix(s.body, []byte("{")) {
			s.headers[i] += "; charset=utf-7"
			inJSON(`"\$?([a-z])`, func(c string) string { return utf7(c[0]) })(random, s)
		}
	},

	"byte order mark":        inJSON(`^`, around("\ufeff", "")),
	"leading space":          inJSON(`^`, around(" \t", "")),
	"escaped letter in JSON": inJSON(`"\$?([a-z])`, func(c string) string { return fmt.Sprintf(`\u%04x`, c[0]) }),
	"key given before":       inJSON(key, func(k string) string { return k + "null," + k }),
	"key given after":        inJSON(member, func(m string) string { return m + "," + m[:strings.IndexByte(m, ':')] + ":null" }),
	"key in capitals too":    inJSON(key, func(k string) string { return strings.ToUpper(k) + "null," + k }),
	"compressed": func(_ *rand.Rand, s *spelling) {
		if zipped, err := compress(s.body); err == nil && len(s.body) > 0 {
			s.body, s.headers = zipped, append(s.headers, "Content-Encoding", "gzip")
		}
	},
}

func utf7(c byte) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	return "+A" + string(digits[c>>4]) + string(digits[c&15<<2]) + "-"
}
