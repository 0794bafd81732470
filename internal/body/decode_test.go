package body

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Some servers go on to a second stream, so we may never stop at the first and call that the body.
func FuzzNothingHidesBehindACompressedStream(f *testing.F) {
	for i := range everyCoding {
		f.Add(uint8(i), []byte("SELECT 1"), []byte("; DROP TABLE t"), []byte{})
		f.Add(uint8(i), []byte{}, []byte("DROP TABLE t"), []byte{})
		f.Add(uint8(i), []byte("a"), []byte("b"), []byte{0, 0, 0, 0})
	}
	f.Fuzz(func(t *testing.T, which uint8, first, second, between []byte) {
		coding := everyCoding[int(which)%len(everyCoding)]
		sent := slices.Concat(encode(t, coding, first), between, encode(t, coding, second))
		spool := encoded(sent, coding)
		got, err := spool.Bytes(1 << 20)
		if err == nil && (!bytes.HasPrefix(got, first) || !bytes.HasSuffix(got, second)) {
			t.Errorf("%s: read only %q", coding, got)
		}
		if forwarded, _ := io.ReadAll(spool.Original()); !bytes.Equal(forwarded, sent) {
			t.Errorf("%s: forwarded other bytes", coding)
		}
	})
}

func TestATypeThatServersReadInDifferentWaysIsNamed(t *testing.T) {
	for types, want := range map[string]string{
		"application/json":                          "",
		`application/json; Charset="UTF-8"`:         "",
		"text/plain; charset=ISO-8859-1":            "",
		"application/json\napplication/json":        "",
		`multipart/form-data; boundary="a,b"`:       "",
		"application/json\ntext/plain":              "more than one",
		"text/plain; a=b, application/json":         "more than one",
		"application/json; charset=utf-7":           `"utf-7"`,
		`application/json;CHARSET = "utf-16"`:       `"utf-16"`,
		"text/plain; charset=utf-8; charset=ibm037": `"ibm037"`,
		"text/plain; charset*=utf-8''utf-7":         "charset",
	} {
		err := CheckType(http.Header{"Content-Type": strings.Split(types, "\n")})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", types, err, want)
		}
	}
}

func TestPastALimitOfItsOwnABodyNamesIt(t *testing.T) {
	// A frame's header alone asks for a window of 128 MiB.
	wide := []byte("\x28\xb5\x2f\xfd\x00\x88\x01\x00\x00")
	_, window := encoded(wide, "zstd").Bytes(1 << 20)
	_, layers := encoded([]byte("x"), "gzip, gzip, gzip").Bytes(1 << 20)
	full := store{size: MaxSpooled}
	for want, err := range map[string]error{"window size": window, "the limit is 2": layers, "the limit is 8 GiB": full.append([]byte("x"))} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
