package aws

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"drawbar/internal/flow"
)

// CloudWatch's largest batch has about 70,000.
const maxFields = 1 << 18

var (
	errUntidyForm    = errors.New(`a parameter has a bare ";" or a bad "%" escape, which servers read in different ways`)
	errTooManyFields = fmt.Errorf("the form is %w: the limit is %d parameters", flow.ErrTooLarge, maxFields)
)

// A form is a query or a URL-encoded body, in the order sent.
type form []field

type field struct{ name, value string }

// parseForm returns what it could read even with an error.
func parseForm(text string) (f form, err error) {
	if text == "" {
		return nil, nil
	}
	count := strings.Count(text, "&") + 1
	if count > maxFields {
		return nil, errTooManyFields
	}
	f = make(form, 0, count)
	for pair := range strings.SplitSeq(text, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, nameErr := unescape(name)
		value, valueErr := unescape(value)
		if err = cmp.Or(err, nameErr, valueErr); name != "" {
			f = append(f, field{name, value})
		}
	}
	return f, err
}

func unescape(text string) (string, error) {
	decoded, err := url.QueryUnescape(text)
	if err != nil || strings.IndexByte(text, ';') >= 0 {
		return text, errUntidyForm
	}
	return decoded, nil
}

// values matches name in any case, so use it to find readings and not to rule one out.
func (f form) values(name string) []string {
	var values []string
	for _, each := range f {
		if strings.EqualFold(strings.TrimSpace(each.name), name) {
			values = append(values, each.value)
		}
	}
	return values
}
