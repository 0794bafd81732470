package trace

import (
	"reflect"
	"testing"
)

func TestARequestLineLosesTheValuesOfItsQueryWhereverItStands(t *testing.T) {
	for text, want := range map[string]string{
		"PUT /a?sig=one&two":                             "PUT /a?sig=…&…",
		"purge /a?sig=one":                               "purge /a?sig=…",
		"GET /a?sig=one: nobody approved it; blocked":    "GET /a?sig=…: nobody approved it; blocked",
		`answered "once": Connect to b: GET /a?sig=one`:  `answered "once": Connect to b: GET /a?sig=…`,
		"DELETE FROM t WHERE a = ? AND b /*?*/ = 'kept'": "DELETE FROM t WHERE a = ? AND b /*?*/ = 'kept'",
	} {
		for _, with := range []func(string) Payload{
			func(text string) Payload { return Decision{Operation: text, Message: text} },
			func(text string) Payload { return Notice{Message: text} },
			func(text string) Payload { return RequestDone{Error: text} },
			func(text string) Payload { return Tainted{Label: "outward", Source: text} },
		} {
			got, wanted := clipped(clipped(with(text))), with(want)
			if !reflect.DeepEqual(got, wanted) {
				t.Errorf("got  %+v\nwant %+v", got, wanted)
			}
		}
	}
}
