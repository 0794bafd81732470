package call

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	// MaxParams is the most bytes of parameters that are read. Files in a multipart form do not count.
	MaxParams     = 32 << 20
	maxParamCount = 200_000

	maxDescribed     = 3
	maxDescribedText = 100
)

var errManyParams = fmt.Errorf("the request is %w: it has more than %d parameters", flow.ErrTooLarge, maxParamCount)

// Params holds every value that some server might find under a name, at any depth:
// "actions[][action]=x" and {"actions":[{"Action":"x"}]} both put x under "action".
// Use it to raise a class, never to lower one.
type Params map[string][]string

// On reports whether a switch has any value that is not plainly off.
func (p Params) On(name string) bool {
	return slices.ContainsFunc(p[name], func(value string) bool {
		return !slices.Contains([]string{"false", "0", "no", "off", "f", "n"}, strings.ToLower(value))
	})
}

// Has reports whether one of name's values is word, in any case.
func (p Params) Has(name, word string) bool {
	return slices.ContainsFunc(p[name], func(value string) bool { return strings.EqualFold(strings.TrimSpace(value), word) })
}

// Describe returns name's values for a summary.
func (p Params) Describe(name string) string {
	var words []string
	for _, value := range p[name][:min(len(p[name]), maxDescribed)] {
		words = append(words, Word(plain.Clip(value, maxDescribedText)))
	}
	if len(p[name]) > maxDescribed {
		words = append(words, "others")
	}
	return strings.Join(words, ", ")
}

// ReadParams gathers r's parameters from its query and from a body that is JSON
// or a form. Any other body is an error.
func ReadParams(r *flow.Request) (Params, error) {
	g := gatherer{params: Params{}}
	err := g.form(r.URL.RawQuery)
	if err == nil {
		err = g.body(r)
	}
	return g.params, err
}

type gatherer struct {
	params Params
	count  int
}

func (g *gatherer) add(name, value string) error {
	if g.count++; g.count > maxParamCount {
		return errManyParams
	}
	name = leaf(name)
	g.params[name] = append(g.params[name], value)
	return nil
}

// leaf returns the last word of a nested name, in lower case.
func leaf(name string) string {
	name = strings.TrimRight(name, "[] ")
	return strings.ToLower(name[strings.LastIndexAny(name, "[]")+1:])
}

func (g *gatherer) body(r *flow.Request) error {
	if isMultipart(r) {
		return eachPart(r, MaxParams, g.add)
	}
	content, err := Text(r, MaxParams)
	if content = bytes.TrimSpace(content); err != nil || len(content) == 0 {
		return err
	}
	if MayBeForm(r) {
		// curl -d labels JSON as a form, and servers differ on which it then is.
		if err := g.form(string(content)); err != nil || content[0] != '{' && content[0] != '[' {
			return err
		}
	}
	if err := g.json(content); err != nil {
		return fmt.Errorf("read the body as JSON: %w", err)
	}
	return nil
}

// form reads ";" both as part of a value and as a separator, since servers differ.
func (g *gatherer) form(form string) error {
	for pair := range strings.FieldsFuncSeq(form, func(r rune) bool { return r == '&' }) {
		if err := g.pair(pair); err != nil {
			return err
		}
		if !strings.Contains(pair, ";") {
			continue
		}
		for part := range strings.SplitSeq(pair, ";") {
			if err := g.pair(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gatherer) pair(pair string) error {
	name, value, _ := strings.Cut(pair, "=")
	return g.add(strings.TrimSpace(unescape(name)), unescape(value))
}

func (g *gatherer) json(content []byte) error {
	return eachScalar(content, func(name string, value jsontext.Token, _ int) error {
		if value.Kind() == 'n' {
			return nil
		}
		return g.add(name, value.String())
	})
}

// eachScalar visits each string, number and literal of a JSON text, with the name of
// the nearest member that holds it, and the offset at which the token before it ends.
func eachScalar(content []byte, visit func(name string, value jsontext.Token, after int) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true))
	names := []string{""} // at each depth
	for {
		depth, after := decoder.StackDepth(), int(decoder.InputOffset())
		parent, index := decoder.StackIndex(depth)
		token, err := decoder.ReadToken()
		switch kind := token.Kind(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case kind == '{' || kind == '[':
			names = append(names, names[depth])
		case kind == '}' || kind == ']':
			names = names[:depth]
		case parent == '{' && index%2 == 0:
			names[depth] = token.String()
		default:
			if err := visit(names[depth], token, after); err != nil {
				return err
			}
		}
	}
}

// SurelyOn reports whether a switch is "true" in the one place that a server can
// find it: the top of a JSON body, or else a form or the query. It may lower a class.
func SurelyOn(r *flow.Request, name string) bool {
	params, err := ReadParams(r)
	if err != nil || !slices.Equal(params[strings.ToLower(name)], []string{"true"}) || len(r.Header["Content-Type"]) > 1 {
		return false
	}
	content, _ := r.Body.Bytes(MaxParams) // if this fails, it holds no switch
	switch {
	case len(content) == 0 && r.Length <= 0:
		return formHasTrue(r.URL.RawQuery, name)
	case r.URL.RawQuery != "":
		return false
	case MediaType(r) == "application/json":
		var members map[string]jsontext.Value
		return Unmarshal(content, &members) == nil && string(members[name]) == "true"
	}
	return MediaType(r) == "application/x-www-form-urlencoded" && formHasTrue(string(content), name)
}

func formHasTrue(form, name string) bool {
	values, err := url.ParseQuery(form)
	return err == nil && values.Get(name) == "true"
}
