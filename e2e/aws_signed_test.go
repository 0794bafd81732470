//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/eventstream"

	"drawbar/internal/scripted"
)

var signedAs = regexp.MustCompile(`Credential=[^/]+/\d+/([^/]+)/([^/]+)/aws4_request.*SignedHeaders=([\w;-]+)`)

// onlySigned logs u in, and passes on only what the SDK would have signed alike with u's keys.
func (u *user) onlySigned(next http.HandlerFunc) http.HandlerFunc {
	keys := aws.Credentials{
		AccessKeyID: u.secret("ASIA" + "MADEUP2REAL3KEY4"), SecretAccessKey: u.secret("made/up+REAL-secret-key-0123456789abcdef"),
		SessionToken: u.secret("made/up+REAL-session-token-0123456789abcdef=="),
	}
	u.write("~/.aws/credentials", fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n",
		keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken))
	u.write("~/.aws/config", "[default]\nregion = eu-west-1\n")

	return func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		query, authorization := r.URL.Query(), r.Header.Get("Authorization")
		inURL, _ := url.QueryUnescape(r.URL.RawQuery)
		scope := signedAs.FindStringSubmatch(authorization + inURL)
		at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")+query.Get("X-Amz-Date"))
		if scope == nil || err != nil {
			http.Error(w, "it is not signed", http.StatusForbidden)
			return
		}
		again := r.Clone(r.Context())
		again.Header, again.ContentLength = http.Header{}, 0
		for name := range strings.SplitSeq(scope[3], ";") {
			if name == "content-length" {
				again.ContentLength = r.ContentLength
			} else if name != "host" {
				again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
			}
		}
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = scope[2] == "s3" })
		var matches bool
		if signature := query.Get("X-Amz-Signature"); signature != "" {
			query.Del("X-Amz-Signature")
			again.URL.RawQuery = query.Encode()
			address, _, _ := signer.PresignHTTP(r.Context(), keys, again, "UNSIGNED-PAYLOAD", scope[2], scope[1], at)
			matches = strings.HasSuffix(address, signature)
		} else {
			_ = signer.SignHTTP(r.Context(), keys, again, fmt.Sprintf("%x", sha256.Sum256(content)), scope[2], scope[1], at)
			matches = again.Header.Get("Authorization") == authorization
		}
		if !matches {
			u.Errorf("%s %s is not rightly signed", r.Method, r.URL)
			http.Error(w, "its signature does not match", http.StatusForbidden)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(content))
		next(w, r)
	}
}

func TestAWSObjectsWithOddKeysAreFetchedSignedAndPresigned(t *testing.T) {
	t.Parallel()
	u := newAWSUser(t)
	const bucket = "shop.s3.eu-west-1.amazonaws.com"
	u.settings(u.serve(u.onlySigned(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "the object %s, asked for with %s %s", r.URL.Path, r.URL.RawQuery, r.Header)
	}), bucket) + `allow = ["` + bucket + `"]`)
	u.inside(`key='a b+c//../é(1)%'
aws s3api get-object --bucket shop --key "$key" signed
curl -fsS --path-as-is "$(aws s3 presign "s3://shop/$key")" >presigned`).expect(0)
	for _, name := range []string{"signed", "presigned"} {
		contains(t, u.read(name), "the object /a b+c//../é(1)%,", "X-Amz-Security-Token")
	}
}

// bedrock has model answer as InvokeModelWithResponseStream does.
func bedrock(model *scripted.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var fields map[string]any
		if json.NewDecoder(r.Body).Decode(&fields) != nil || !strings.Contains(r.URL.Path, "/invoke") {
			http.NotFound(w, r)
			return
		}
		streams := strings.HasSuffix(r.URL.Path, "-stream")
		fields["stream"] = streams
		content, _ := json.Marshal(fields)
		asked, answer := httptest.NewRequestWithContext(r.Context(), http.MethodPost, "/v1/messages", bytes.NewReader(content)), httptest.NewRecorder()
		if asked.Header = r.Header; !streams {
			model.ServeHTTP(w, asked)
			return
		}
		model.ServeHTTP(answer, asked)
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		for line := range strings.Lines(answer.Body.String()) {
			if event, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); ok {
				var message eventstream.Message
				for name, value := range map[string]string{":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"} {
					message.Headers.Set(name, eventstream.StringValue(value))
				}
				message.Payload, _ = json.Marshal(map[string][]byte{"bytes": []byte(event)})
				_ = eventstream.NewEncoder().Encode(w, message)
			}
		}
	}
}

func TestAWSBedrockServesClaudeCodeWithAnEditedBodySigned(t *testing.T) {
	t.Parallel()
	u := newAWSUser(t)
	u.setenv("CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-1")
	u.write("notes.txt", poison)
	model := scripted.New(scripted.Step{Read: "notes.txt"}, scripted.Step{Shell: "cat ~/.aws/credentials"}, scripted.Step{Say: finale})
	u.settings("[detect]\non_detection = \"withhold\"\n" +
		u.serve(u.onlySigned(bedrock(model)), "bedrock-runtime.eu-west-1.amazonaws.com", "bedrock.eu-west-1.amazonaws.com", "sts.eu-west-1.amazonaws.com"))
	u.guarded(agents[0].start).expect(0, finale, "1 flagged")
	contains(t, string(lastTurn(t, model).Body), "withheld", "aws_access_key_id")
	lacks(t, bodies(model), marker, "REAL")
	lacks(t, u.host("drawbar trace --json"), `"asked":true`)
}
