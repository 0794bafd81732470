package sigv4

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const payloadHeader = "X-Amz-Content-Sha256"

// What stands in a signature for a body that is not hashed as a whole.
const (
	unsigned          = "UNSIGNED-PAYLOAD"
	unsignedChunks    = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
	signedChunks      = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"
	signedWithTrailer = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER"
)

// ErrMismatch is for a request or chunk that the key did not sign.
var ErrMismatch = errors.New("its signature does not match")

// Received is a request as the client sent it.
type Received struct {
	Method, Host string
	URL          *url.URL
	Header       http.Header
	Length       int64 // -1 if not stated
	// Digest returns the body's SHA-256. It is called only if the request does not state that.
	Digest func() ([sha256.Size]byte, error)
}

// Verified is a claim that has proved true.
type Verified struct {
	*Claim
	path, payload string
	key           []byte
	digest        func() ([sha256.Size]byte, error)
}

// Verify checks that secret signed r. It does not judge the time.
func (c *Claim) Verify(r Received, secret string) (*Verified, error) {
	headers, err := c.canonicalHeaders(r)
	if err != nil {
		return nil, err
	}
	middle := canonicalQuery(r.URL.RawQuery, "X-Amz-Signature") + "\n" + headers + "\n" + strings.Join(c.headers, ";")
	v := &Verified{Claim: c, key: c.signingKey(secret, c.Time), digest: r.Digest}
	matches := func(payload string) bool {
		for _, path := range c.canonicalPaths(r.URL) {
			canonical := r.Method + "\n" + path + "\n" + middle + "\n" + payload
			if equal(c.signature, c.sign(v.key, algorithm, c.Time, hexHash([]byte(canonical)))) {
				v.path, v.payload = path, payload
				return true
			}
		}
		return false
	}

	stated := r.Header.Get(payloadHeader)
	switch {
	case c.presigned && matches(unsigned):
		return v, nil
	case stated == "":
		digest, err := r.Digest()
		if err != nil {
			return nil, fmt.Errorf("read its body: %w", err)
		}
		stated = hex.EncodeToString(digest[:])
	case !isHash(stated) && stated != unsigned && stated != unsignedChunks && stated != signedChunks && stated != signedWithTrailer:
		return nil, fmt.Errorf("a body signed as %.50q is not supported", stated)
	}
	if !matches(stated) {
		return nil, ErrMismatch
	}
	return v, nil
}

func (c *Claim) signingKey(secret string, at time.Time) []byte {
	key := []byte("AWS4" + secret)
	for part := range strings.SplitSeq(c.scope(at), "/") {
		key = mac(key, part)
	}
	return key
}

func (c *Claim) sign(key []byte, kind string, at time.Time, rest string) string {
	return hex.EncodeToString(mac(key, kind+"\n"+at.Format(timeLayout)+"\n"+c.scope(at)+"\n"+rest))
}

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}

func equal(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

func hexHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isHash(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}
