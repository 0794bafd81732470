package body

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/lazy"
)

var (
	charsetParameter = lazy.Regexp(`(?i)charset[\s*]*=\s*"?([^;",\s]*)`)
	// In these, every byte below 128 is the ASCII character, so that JSON and forms come apart alike.
	asciiCharset = lazy.Regexp(`(?i)^(utf-?8|(us-)?ascii|iso[-_]?8859[-_]\d+|latin-?1|(windows-|cp)125\d|binary|)$`)
)

// CheckType reports a Content-Type under which a server could find other text in a body than we do.
// Servers take the first of two types, or the last, and some decode UTF-7 if they are told to.
func CheckType(header http.Header) error {
	types := header["Content-Type"]
	for _, value := range types {
		if value != types[0] || listsAnother(value) {
			return errors.New("the body has more than one Content-Type, so it is ambiguous")
		}
		if !strings.Contains(value, "=") {
			continue
		}
		charsets := charsetParameter().FindAllStringSubmatch(value, -1)
		if i := slices.IndexFunc(charsets, func(m []string) bool { return !asciiCharset().MatchString(m[1]) }); i >= 0 {
			return fmt.Errorf("the body's charset is %.40q, and only UTF-8 is read", charsets[i][1])
		}
	}
	return nil
}

// listsAnother reports a comma outside quotes, which is how a front end joins two headers.
func listsAnother(value string) bool {
	quoted := false
	for _, c := range []byte(value) {
		if c == ',' && !quoted {
			return true
		}
		quoted = quoted != (c == '"')
	}
	return false
}
