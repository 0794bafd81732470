package sigv4

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

var (
	decoyKeys = aws.Credentials{AccessKeyID: "DECOYID", SecretAccessKey: "made-up-decoy", SessionToken: "made-up-decoy-token"}
	realKeys  = aws.Credentials{AccessKeyID: "REALID", SecretAccessKey: "made-up-real", SessionToken: "made/up+real=token"}
	then      = time.Date(2026, 3, 1, 23, 50, 0, 0, time.UTC)
	later     = then.Add(40 * time.Minute)
)

// A call is a request for the SDK to sign.
type call struct {
	service, method, url, body string
	payload                    string // stated in a header, if not ""
	presigned                  bool
	header                     http.Header
}

func (c call) signedBy(t testing.TB, keys aws.Credentials, at time.Time, life string) *http.Request {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), c.method, c.url, strings.NewReader(c.body))
	must(t, err)
	if c.header != nil {
		r.Header = c.header.Clone()
	}
	payload := c.payload
	if payload == "" {
		payload = hexHash([]byte(c.body))
	} else if !c.presigned {
		r.Header.Set(payloadHeader, payload)
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = c.service == "s3" })
	if !c.presigned {
		must(t, signer.SignHTTP(t.Context(), keys, r, payload, c.service, "eu-west-1", at))
		return r
	}
	r.URL.RawQuery += "&X-Amz-Expires=" + life
	address, _, err := signer.PresignHTTP(t.Context(), keys, r, payload, c.service, "eu-west-1", at)
	must(t, err)
	r.URL, err = url.Parse(address)
	must(t, err)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func verify(r *http.Request, body, secret string) (*Verified, error) {
	claim, err := Parse(r.Header, r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	return claim.Verify(Received{
		Method: r.Method, Host: r.Host, URL: r.URL, Header: r.Header, Length: r.ContentLength,
		Digest: func() ([sha256.Size]byte, error) { return sha256.Sum256([]byte(body)), nil },
	}, secret)
}

func resigned(t testing.TB, r *http.Request, body string) *http.Request {
	t.Helper()
	v, err := verify(r, body, decoyKeys.SecretAccessKey)
	must(t, err)
	out, _, err := v.Sign(r, realKeys, later)
	must(t, err)
	return out
}

func sameSignature(t *testing.T, got, want *http.Request) {
	t.Helper()
	for _, name := range []string{"Authorization", "X-Amz-Date", sessionToken, payloadHeader} {
		if got.Header.Get(name) != want.Header.Get(name) {
			t.Errorf("%s: %s is %q, want %q", want.URL, name, got.Header.Get(name), want.Header.Get(name))
		}
	}
	if got.URL.Query().Encode() != want.URL.Query().Encode() || got.URL.EscapedPath() != want.URL.EscapedPath() {
		t.Errorf("got %s\nwant %s", got.URL, want.URL)
	}
}

var calls = map[string]call{
	"form":            {service: "sts", method: "POST", url: "https://sts.example", body: "Action=GetCallerIdentity"},
	"ARN in the path": {service: "bedrock", method: "POST", url: "https://b.example/model/arn%3Aa%2Fb/invoke", body: "{}", payload: hexHash([]byte("{}"))},
	"odd key":         {service: "s3", method: "GET", url: "https://s3.example/a//../b%20c%2B%C3%A9/./?versionId=a%2Bb&acl", payload: emptyHash},
	"unsigned body":   {service: "s3", method: "PUT", url: "https://s3.example:9000/k", body: "data", payload: unsigned},
	"unsigned chunks": {service: "s3", method: "PUT", url: "https://s3.example/k", body: "0\r\n\r\n", payload: unsignedChunks},
	"spaced headers":  {service: "s3", method: "GET", url: "https://s3.example/?a=2&a=1&a-b=", payload: emptyHash, header: http.Header{"X-Amz-Meta-A": {"b   c", "d"}}},
	"presigned S3":    {service: "s3", method: "GET", url: "https://s3.example/a%20b?response-content-type=a%2Fb", payload: unsigned, presigned: true},
	"presigned STS":   {service: "sts", method: "GET", url: "https://sts.example/?Action=GetCallerIdentity", presigned: true},
}

func TestTheNewSignatureIsWhatTheSDKGivesWithTheRealKeys(t *testing.T) {
	for name, c := range calls {
		t.Run(name, func(t *testing.T) {
			sent := c.signedBy(t, decoyKeys, then, "3600")
			sent.Header.Set("Accept-Encoding", "gzip") // not signed, as when a library adds it
			sameSignature(t, resigned(t, sent, c.body), c.signedBy(t, realKeys, later, urlLife))
			sameSignature(t, sent, c.signedBy(t, decoyKeys, then, "3600"))
		})
	}
}

func TestAnyKeyAndQueryAreSignedAsTheSDKDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		alphabet, word := []rune("ab/./ +%&=;~*:é"), ""
		for range random.IntN(8) {
			word += string(alphabet[random.IntN(len(alphabet))])
		}
		return word
	}
	for i := range 300 {
		u := url.URL{Scheme: "https", Host: "h.example", Path: "/" + text(), RawQuery: url.Values{text(): {text(), text()}, "z": {text()}}.Encode()}
		c := call{service: []string{"s3", "lambda"}[i%2], method: "GET", url: u.String(), presigned: i%3 == 0}
		sameSignature(t, resigned(t, c.signedBy(t, decoyKeys, then, "60"), ""), c.signedBy(t, realKeys, later, urlLife))
	}
}

func TestAChangeToAnythingSignedIsRefused(t *testing.T) {
	for name, c := range calls {
		for change, apply := range map[string]func(*http.Request){
			"method": func(r *http.Request) { r.Method = "DELETE" },
			"host":   func(r *http.Request) { r.Host = "other.example" },
			"path":   func(r *http.Request) { r.URL.Path, r.URL.RawPath = r.URL.Path+"/x", "" },
			"query":  func(r *http.Request) { r.URL.RawQuery += "&a;b=%" },
		} {
			r := c.signedBy(t, decoyKeys, then, "60")
			apply(r)
			if _, err := verify(r, c.body, decoyKeys.SecretAccessKey); !errors.Is(err, ErrMismatch) {
				t.Errorf("%s with another %s: %v", name, change, err)
			}
		}
		if _, err := verify(c.signedBy(t, decoyKeys, then, "60"), c.body, "another secret"); !errors.Is(err, ErrMismatch) {
			t.Errorf("%s with another secret: %v", name, err)
		}
	}
}

func TestAnEditedBodyIsSignedOnlyIfTheOriginalWas(t *testing.T) {
	for _, c := range []call{calls["form"], calls["ARN in the path"]} {
		for _, original := range []string{c.body, "swapped on the way"} {
			r := c.signedBy(t, decoyKeys, then, "")
			v, err := verify(r, original, decoyKeys.SecretAccessKey)
			edited := c
			if edited.body = "edited"; c.payload != "" {
				edited.payload = hexHash([]byte(edited.body))
			}
			if err == nil {
				r.ContentLength = int64(len(edited.body))
				r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewBufferString(edited.body)), nil }
				r, _, err = v.Sign(r, realKeys, later)
			}
			if original == c.body {
				must(t, err)
				sameSignature(t, r, edited.signedBy(t, realKeys, later, ""))
			} else if !errors.Is(err, ErrMismatch) {
				t.Errorf("%s: %v", c.service, err)
			}
		}
	}
}

func TestAPathMaySayLessThanItsSignatureDoes(t *testing.T) {
	for _, c := range []struct{ service, signed, sent string }{{"s3", "/a%28b%29", "/a(b)"}, {"lambda", "/a/c/", "/a//b/../c/"}} {
		signed := call{service: c.service, method: "GET", url: "https://h.example" + c.signed}
		r, want := signed.signedBy(t, decoyKeys, then, ""), signed.signedBy(t, realKeys, later, "")
		r.URL.Path, r.URL.RawPath, want.URL.Path, want.URL.RawPath = c.sent, c.sent, c.sent, c.sent
		sameSignature(t, resigned(t, r, ""), want)
	}
}

func TestTheDecoysTokenGoesEvenIfTheRealKeysHaveNone(t *testing.T) {
	longTerm := aws.Credentials{AccessKeyID: "REALID", SecretAccessKey: "made-up-real"}
	for _, c := range []call{calls["form"], calls["presigned S3"]} {
		r := c.signedBy(t, decoyKeys, then, "60")
		v, err := verify(r, c.body, decoyKeys.SecretAccessKey)
		must(t, err)
		out, _, err := v.Sign(r, longTerm, later)
		must(t, err)
		sameSignature(t, out, c.signedBy(t, longTerm, later, urlLife))
	}
}

func TestWhatCannotBeCheckedSaysWhy(t *testing.T) {
	edit := func(old, text string) func(*http.Request) {
		return func(r *http.Request) {
			r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), old, text, 1))
		}
	}
	for want, apply := range map[string]func(*http.Request){
		"not version 2 or 4a":   edit("HMAC", "ECDSA-P256"),
		"one Signature":         edit("Signature=", "Signature=a, Signature="),
		"scope":                 edit("20260301", "20260302"),
		"include the host":      edit("host;", ""),
		"distinct":              edit("host;", "host;host;"),
		`header "connection"`:   edit("SignedHeaders=", "SignedHeaders=connection;"),
		"exactly one signature": func(r *http.Request) { r.URL.RawQuery = "X-Amz-Credential=OTHER" },
		"no valid date":         func(r *http.Request) { r.Header.Del("X-Amz-Date") },
		"is not supported":      func(r *http.Request) { r.Header.Set(payloadHeader, "STREAMING-AWS4-HMAC-SHA256-EVENTS") },
	} {
		r := calls["form"].signedBy(t, decoyKeys, then, "")
		apply(r)
		if _, err := verify(r, calls["form"].body, decoyKeys.SecretAccessKey); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
