package sigv4

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// upload has the SDK sign the chunks, as events with no headers, which comes to the same.
func upload(t testing.TB, keys aws.Credentials, at time.Time, chunks ...string) (*http.Request, string) {
	t.Helper()
	r := call{service: "s3", method: "PUT", url: "https://s3.example/k", payload: signedChunks}.signedBy(t, keys, at, "")
	seed, err := hex.DecodeString(authorizationFields(r.Header.Get("Authorization")).Get("Signature"))
	must(t, err)
	signer := v4.NewStreamSigner(keys, "s3", "eu-west-1", seed)
	var body strings.Builder
	for _, chunk := range append(chunks, "") {
		signature, err := signer.GetSignature(t.Context(), nil, []byte(chunk), at)
		must(t, err)
		fmt.Fprintf(&body, "%x;chunk-signature=%x\r\n%s\r\n", len(chunk), signature, chunk)
	}
	return r, body.String()
}

func relay(t testing.TB, r *http.Request, body io.Reader) io.Reader {
	r.Body, r.GetBody = io.NopCloser(body), nil
	return resigned(t, r, "").Body
}

func TestChunksAreSignedAgainAsTheSDKWould(t *testing.T) {
	chunks := []string{strings.Repeat("a", 70000), "\r\n", "0;chunk-signature="}
	r, body := upload(t, decoyKeys, then, chunks...)
	_, want := upload(t, realKeys, later, chunks...)
	must(t, iotest.TestReader(relay(t, r, iotest.OneByteReader(strings.NewReader(body))), []byte(want)))
}

func TestAChunkLeavesBeforeTheNextIsRead(t *testing.T) {
	r, body := upload(t, decoyKeys, then, "first", "second")
	_, want := upload(t, realKeys, later, "first", "second")
	end, waiting := strings.Index(body, "first")+len("first\r\n"), errors.New("the client has not sent it yet")
	got, err := io.ReadAll(relay(t, r, io.MultiReader(strings.NewReader(body[:end]), iotest.ErrReader(waiting))))
	if string(got) != want[:end] || !errors.Is(err, waiting) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadChunkIsNeverReleased(t *testing.T) {
	r, body := upload(t, decoyKeys, then, "first", "second")
	for want, broken := range map[string]string{
		"does not match":      strings.Replace(body, "second", "secund", 1),
		"unexpected EOF":      body[:strings.Index(body, "second")+3],
		"the limit is 16 MiB": strings.Replace(body, "\r\n6;", "\r\n1000001;", 1),
		"aws-chunked":         strings.Replace(body, "\r\n6;", "\r\n"+strings.Repeat("0", 9000)+"6;", 1),
	} {
		got, err := io.ReadAll(relay(t, r, strings.NewReader(broken)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(string(got), "first\r\n") {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	for end := range len(body) {
		if _, err := io.ReadAll(relay(t, r, strings.NewReader(body[:end]))); err == nil {
			t.Fatalf("the first %d bytes pass for the whole", end)
		}
	}
}

// The keys and signatures are those of the worked example in S3's reference.
func TestTheDocumentedUploadWithATrailerIsVerifiedAndSignedAgain(t *testing.T) {
	example := aws.Credentials{AccessKeyID: "AKIAIOSFODNN7" + "EXAMPLE", SecretAccessKey: "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY"}
	body := "10000;chunk-signature=b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2\r\n" + strings.Repeat("a", 65536) + "\r\n" +
		"400;chunk-signature=1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7\r\n" + strings.Repeat("a", 1024) + "\r\n" +
		"0;chunk-signature=2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992\r\n" +
		"x-amz-checksum-crc32c:sOO8/Q==\r\nx-amz-trailer-signature:d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435\r\n\r\n"
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "https://s3.amazonaws.com/examplebucket/chunkObject.txt", nil)
	must(t, err)
	r.Header = http.Header{
		"Content-Encoding": {"aws-chunked"}, payloadHeader: {signedWithTrailer}, "X-Amz-Date": {"20130524T000000Z"},
		"X-Amz-Decoded-Content-Length": {"66560"}, "X-Amz-Storage-Class": {"REDUCED_REDUNDANCY"}, "X-Amz-Trailer": {"x-amz-checksum-crc32c"},
		"Authorization": {algorithm + " Credential=" + example.AccessKeyID + "/20130524/us-east-1/s3/aws4_request," +
			"SignedHeaders=content-encoding;host;x-amz-content-sha256;x-amz-date;x-amz-decoded-content-length;x-amz-storage-class;x-amz-trailer," +
			"Signature=106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e"},
	}
	pass := func(r *http.Request, body string, from, to aws.Credentials) (*http.Request, string, error) {
		v, err := verify(r, "", from.SecretAccessKey)
		must(t, err)
		r.Body = io.NopCloser(strings.NewReader(body))
		out, _, err := v.Sign(r, to, v.Time)
		must(t, err)
		content, err := io.ReadAll(out.Body)
		return out, string(content), err
	}
	other := aws.Credentials{AccessKeyID: "OTHER", SecretAccessKey: "made-up"}
	for _, body := range []string{body, strings.Replace(body, "==\r\n", "==\n\r\n", 1)} { // the second as MinIO's client writes it
		between, changed, err := pass(r, body, example, other)
		must(t, err)
		if _, back, err := pass(between, changed, other, example); err != nil || back != body || strings.Contains(changed, "d81f82fc") {
			t.Errorf("there and back: %v, ends in %q", err, back[max(0, len(back)-200):])
		}
	}
	if _, _, err := pass(r, strings.Replace(body, "sOO8", "sOO9", 1), example, other); !errors.Is(err, ErrMismatch) {
		t.Errorf("another checksum: %v", err)
	}
}

func BenchmarkChunks(b *testing.B) {
	chunks := make([]string, 128)
	for i := range chunks {
		chunks[i] = strings.Repeat("a", 64<<10)
	}
	r, body := upload(b, decoyKeys, then, chunks...)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := io.Copy(io.Discard, relay(b, r, strings.NewReader(body)))
		must(b, err)
	}
}
