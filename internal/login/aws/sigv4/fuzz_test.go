package sigv4

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func FuzzAClaimIsForTheOneKeyThatTheRequestNames(f *testing.F) {
	for _, presigned := range []bool{false, true} {
		r := call{service: "s3", method: "GET", url: "https://s3.example/k?a=b", presigned: presigned}.signedBy(f, decoyKeys, then, "60")
		f.Add(r.Header.Get("Authorization"), r.Header.Get("X-Amz-Date"), r.URL.RawQuery)
	}
	f.Fuzz(func(t *testing.T, authorization, date, query string) {
		header := http.Header{"X-Amz-Date": {date}}
		if authorization != "" {
			header.Set("Authorization", authorization)
		}
		c, err := Parse(header, query)
		if err != nil {
			return
		}
		// The region and service go into the new signature's header.
		if ids := KeyIDs(header, query); !slices.Equal(ids, []string{c.KeyID}) || strings.ContainsAny(c.Region+c.Service, "/, \r\n") {
			t.Errorf("the request names %q, and the claim is %+v", ids, c)
		}
	})
}

func FuzzOnlyChunksThatTheClientSignedAreSignedAgain(f *testing.F) {
	_, honest := upload(f, decoyKeys, then, "first", "second")
	_, want := upload(f, realKeys, later, "first", "second")
	f.Add(honest)
	f.Add(strings.Replace(honest, "second", "sekond", 1))
	f.Fuzz(func(t *testing.T, sent string) {
		r, _ := upload(t, decoyKeys, then)
		got, err := io.ReadAll(relay(t, r, strings.NewReader(sent)))
		unpadded := strings.NewReplacer("0", "") // a size may have leading zeros
		if is, full := unpadded.Replace(string(got)), unpadded.Replace(want); !strings.HasPrefix(full, is) || err == nil && is != full {
			t.Errorf("%q became %q, %v", sent, got, err)
		}
	})
}
