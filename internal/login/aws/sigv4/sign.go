package sigv4

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const (
	sessionToken = "X-Amz-Security-Token"  //nolint:gosec // a name
	expressToken = "X-Amz-S3session-Token" //nolint:gosec // takes its place in a directory bucket's session

	// urlLife is in seconds. A server looks at it when the request begins, and may log the URL.
	urlLife = "300"
)

// signingParams are replaced in a presigned URL.
var signingParams = []string{
	"X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-SignedHeaders", "X-Amz-Signature", sessionToken, expressToken,
}

// Sign returns a copy of out that keys have signed at now, and the new signature. It covers the
// headers that the client's did. A body that is not the client's own must come with out.GetBody.
// Signed chunks are checked as they are read, and a wrong one ends the body with [ErrMismatch].
func (v *Verified) Sign(out *http.Request, keys aws.Credentials, now time.Time) (signed *http.Request, signature string, err error) {
	now = now.UTC()
	out = out.Clone(out.Context())
	payload, err := v.payloadOf(out)
	if err != nil {
		return nil, "", err
	}
	if payload != v.payload && out.Header.Get(payloadHeader) != "" {
		out.Header.Set(payloadHeader, payload)
	}
	tokenName := sessionToken
	if out.Header.Get(expressToken) != "" || strings.Contains(out.URL.RawQuery, expressToken+"=") {
		tokenName = expressToken
	}
	out.Header.Del(sessionToken)
	out.Header.Del(expressToken)

	sign := v.signHeader
	if v.presigned {
		sign = v.signQuery
	}
	if signature, err = sign(out, v.outline(out), keys, tokenName, payload, now); err != nil {
		return nil, "", fmt.Errorf("sign it: %w", err)
	}
	if payload == signedChunks || payload == signedWithTrailer {
		v.signChunks(out, chain{v.Claim, v.signingKey(keys.SecretAccessKey, now), now, signature})
	}
	return out, signature, nil
}

// payloadOf leaves it to the server to hold a streamed body to the hash that the client signed.
func (v *Verified) payloadOf(out *http.Request) (string, error) {
	if !isHash(v.payload) || out.GetBody == nil {
		return v.payload, nil
	}
	content, err := out.GetBody()
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return "", err
	}
	payload := hex.EncodeToString(hash.Sum(nil))
	if payload != v.payload {
		// It was edited, or else never was what the client signed.
		if sent, err := v.digest(); err != nil || hex.EncodeToString(sent[:]) != v.payload {
			return "", cmp.Or(err, ErrMismatch)
		}
	}
	return payload, nil
}

// outline returns just what is to be signed, since the SDK signs all that it is shown.
func (v *Verified) outline(out *http.Request) *http.Request {
	r := &http.Request{
		Method: out.Method, Host: cmp.Or(out.Host, out.URL.Host), Header: http.Header{},
		URL: &url.URL{Scheme: out.URL.Scheme, Opaque: "//host" + v.path, RawQuery: canonicalQuery(out.URL.RawQuery)},
	}
	for _, name := range v.headers {
		if name = http.CanonicalHeaderKey(name); name == "Content-Length" {
			r.ContentLength = out.ContentLength
		} else if values := out.Header[name]; len(values) > 0 {
			r.Header[name] = slices.Clone(values)
		}
	}
	return r
}

// newSigner is called for each request: a signer keeps derived keys by key id, and would miss a new secret.
func newSigner() *v4.Signer {
	return v4.NewSigner(func(o *v4.SignerOptions) {
		o.DisableURIPathEscaping, o.DisableHeaderHoisting, o.DisableSessionToken = true, true, true
	})
}

func (v *Verified) signHeader(out, outline *http.Request, keys aws.Credentials, tokenName, payload string, now time.Time) (string, error) {
	if keys.SessionToken != "" {
		outline.Header.Set(tokenName, keys.SessionToken)
	}
	err := newSigner().SignHTTP(out.Context(), keys, outline, payload, v.Service, v.Region, now)
	out.Host = outline.Host // now without a default port
	maps.Copy(out.Header, outline.Header)
	return authorizationFields(out.Header.Get("Authorization")).Get("Signature"), err
}

func (v *Verified) signQuery(out, outline *http.Request, keys aws.Credentials, tokenName, payload string, now time.Time) (string, error) {
	var kept []string
	for p := range params(out.URL.RawQuery) {
		if !slices.ContainsFunc(signingParams, func(name string) bool { return strings.EqualFold(name, p.name) }) {
			kept = append(kept, p.raw)
		}
	}
	outline.URL.RawQuery = canonicalQuery(strings.Join(kept, "&")) + "&X-Amz-Expires=" + urlLife
	if keys.SessionToken != "" {
		outline.URL.RawQuery += "&" + tokenName + "=" + escape(keys.SessionToken)
	}
	address, headers, err := newSigner().PresignHTTP(out.Context(), keys, outline, payload, v.Service, v.Region, now)
	out.Host = headers.Get("Host")
	_, query, _ := strings.Cut(address, "?")
	var signature string
	for p := range params(query) {
		if slices.Contains(signingParams, p.name) {
			kept = append(kept, p.raw)
		}
		if p.name == "X-Amz-Signature" {
			signature = p.value
		}
	}
	out.URL.RawQuery = strings.Join(kept, "&")
	return signature, err
}
