package export

import (
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func FuzzHeadersStayOneLineAndOutOfErrors(f *testing.F) {
	f.Add("\ufeffAuthorization=Bearer%20made-up, x-team = a%2Cb,x-team=c,")
	f.Add("x-key=made-up%0D%0AHost: other.example")
	f.Add("made-up")
	refusal := regexp.MustCompile(`^(it is empty or not set|header \d+ is not name=value\nhint: write a comma [a-z %2C,]+%25)$`)
	f.Fuzz(func(t *testing.T, text string) {
		headers, err := ParseHeaders(text)
		if err != nil {
			if !refusal.MatchString(err.Error()) {
				t.Errorf("%q is refused with %q", text, err)
			}
			return
		}
		var pairs []string
		for name, values := range headers {
			for _, value := range values {
				if strings.ContainsAny(name+value, "\r\n\x00") || strings.ContainsAny(name, ": ") {
					t.Errorf("%q gives the header %q: %q", text, name, value)
				}
				pairs = append(pairs, name+"="+url.PathEscape(value))
			}
		}
		if again, err := ParseHeaders(strings.Join(pairs, ",")); err != nil || !reflect.DeepEqual(again, headers) {
			t.Errorf("%q came back as %q: %v", headers, again, err)
		}
	})
}
