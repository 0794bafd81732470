package aws_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/aws"
	"drawbar/internal/service/servicetest"
)

const (
	bucket   = "https://shop.s3.us-east-1.amazonaws.com"
	dynamoDB = "https://dynamodb.us-east-1.amazonaws.com/"
)

func inspect(t *testing.T, method, url, body string, headers ...string) flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, aws.Service{}, flowtest.Request(t, method, url, []byte(body), headers...))[0]
}

func TestCases(t *testing.T) { servicetest.Run(t, aws.Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	// AWS routes on the path exactly as it was signed.
	servicetest.Respell(t, aws.Service{}, "escaped slash", "path in capitals", "path parameter")
}

func TestMultipartUploadIsOneSeriesForEachKey(t *testing.T) {
	for _, step := range []struct {
		method, path, series string
		last                 bool
	}{
		{"POST", "/big?uploads", "the upload of s3://shop/big", false},
		{"PUT", "/big?uploadId=u&partNumber=1", "the upload of s3://shop/big", false},
		{"POST", "/big?uploadId=u", "the upload of s3://shop/big", true},
		{"DELETE", "/big?uploadId=u", "the upload of s3://shop/big", true},
		{"PUT", "/other?uploadId=u&partNumber=1", "the upload of s3://shop/other", false},
		{"PUT", "/big", "", false},
		{"PUT", "/big?acl", "", false},
	} {
		if op := inspect(t, step.method, bucket+step.path, ""); op.Series != step.series || op.Last != step.last {
			t.Errorf("%s %s: %+v", step.method, step.path, op)
		}
	}
}

type unopened struct{ *testing.T }

func (u unopened) Open() (io.ReadCloser, error) { u.Fatal("the body was opened"); return nil, nil }
func (u unopened) Bytes(int64) ([]byte, error)  { u.Fatal("the body was read"); return nil, nil }

func TestUploadsAndStreamsAreNotOpened(t *testing.T) {
	for line, length := range map[string]int64{
		"PUT " + bucket + "/a":                                                             100,
		"PUT " + bucket + "/a?uploadId=u&partNumber=1":                                     8 << 20,
		"POST https://bedrock-runtime.us-east-1.amazonaws.com/model/m/invoke":              100,
		"POST https://qbusiness.us-east-1.api.aws/applications/a/conversations":            -1,
		"POST https://glacier.us-east-1.amazonaws.com/123456789012/vaults/photos/archives": -1,
	} {
		method, url, _ := strings.Cut(line, " ")
		r := flowtest.Request(t, method, url, nil)
		r.Length, r.Body = length, unopened{t}
		if op := servicetest.Inspect(t, aws.Service{}, r)[0]; op.Effect == flow.Destructive || strings.Contains(op.Summary, "unknown") {
			t.Errorf("%s: %+v", line, op)
		}
	}
}

func TestPastALimitOnlyABodyThatDecidesIsDestructive(t *testing.T) {
	for name, body := range map[string]string{
		"size":    `{"TableName":"t","a":"` + strings.Repeat("a", 32<<20) + `"}`,
		"nesting": `{"TableName":"t","a":` + strings.Repeat(`{"a":`, 300),
	} {
		if op := inspect(t, "POST", dynamoDB, body, "X-Amz-Target", "D.BatchWriteItem"); op.Effect != flow.Destructive || !errors.Is(op.Unread, flow.ErrTooLarge) {
			t.Errorf("%s of a batch: %v, %v", name, op.Effect, op.Unread)
		}
		if op := inspect(t, "POST", dynamoDB, body, "X-Amz-Target", "D.PutItem"); op.Effect != flow.Write || op.Summary != "dynamodb PutItem TableName=t" || !strings.Contains(op.Detail, "shown") {
			t.Errorf("%s of a put: %v, %.100s", name, op.Effect, op.Detail)
		}
	}
	if op := inspect(t, "POST", "https://iam.amazonaws.com/", "Action=ListUsers"+strings.Repeat("&a", 1<<18)); !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("a form: %+v", op)
	}
}

func TestDeletionIsFoundPastWhatIsShown(t *testing.T) {
	put := `{"PutRequest":{"Item":{"a":{"S":"` + strings.Repeat("a ", 100<<10) + `"}}}},`
	op := inspect(t, "POST", dynamoDB, `{"RequestItems":{"t":[`+strings.Repeat(put, 20)+`{"DeleteRequest":{}}]}}`, "X-Amz-Target", "D.BatchWriteItem")
	if op.Effect != flow.Destructive || !strings.Contains(op.Summary, "DeleteRequest") || !strings.HasPrefix(op.Detail, "(only the first") {
		t.Errorf("got %v, %s, %.100s", op.Effect, op.Summary, op.Detail)
	}
}

func TestRetrySignedAnewIsDescribedAlike(t *testing.T) {
	attempt := func(n string) flow.Operation {
		return inspect(t, "POST", "https://ec2.amazonaws.com/?X-Amz-Signature="+n, "Action=RunInstances&ImageId=ami-1&Timestamp="+n+"&ClientToken="+n,
			"X-Amz-Date", n, "Amz-Sdk-Request", "attempt="+n)
	}
	if first, second := attempt("1"), attempt("2"); first.Summary != second.Summary || first.Detail != second.Detail {
		t.Errorf("%+v, and then %+v", first, second)
	}
}

func TestRefusalIsInTheProtocolOfTheCall(t *testing.T) {
	const message = `no <"web"> & more`
	type fault struct{ Code, Message string }
	for _, c := range []struct{ url, target, root, code string }{
		{bucket + "/a", "", "Error", "AccessDenied"},
		{"https://ec2.amazonaws.com/", "X.Y", "Response", "UnauthorizedOperation"},
		{"https://iam.amazonaws.com/", "", "ErrorResponse", "AccessDenied"},
		{"https://route53.amazonaws.com/2013-04-01/hostedzone", "", "ErrorResponse", "AccessDenied"},
		{"https://sqs.us-east-1.amazonaws.com/1/jobs", "", "ErrorResponse", "AccessDenied"},
		{"https://email.us-east-1.amazonaws.com/", "", "ErrorResponse", "AccessDenied"},
		{"https://sqs.us-east-1.amazonaws.com/", "AmazonSQS.PurgeQueue", "application/json", "AccessDeniedException"},
		{"https://email.us-east-1.amazonaws.com/v2/email/identities", "", "application/json", "AccessDeniedException"},
		{"https://monitoring.us-east-1.amazonaws.com/service/G/operation/DeleteAlarms", "", "application/cbor", "AccessDeniedException"},
	} {
		reply := aws.Service{}.Refuse(flowtest.Request(t, "POST", c.url, nil, "X-Amz-Target", c.target), message)
		var got struct {
			XMLName xml.Name `json:"-"`
			Code    string   `json:"__type"`
			Message string   `json:"message"`
			Query   *fault   `xml:"Error"`
			EC2     *fault   `xml:"Errors>Error"`
		}
		decode := map[string]func([]byte, any) error{"text/xml": xml.Unmarshal, "application/json": json.Unmarshal, "application/cbor": cbor.Unmarshal}
		err := decode[reply.ContentType](reply.Body, &got)
		said := fault{got.Code, got.Message}
		for _, inner := range []*fault{got.Query, got.EC2} {
			if inner != nil {
				said = *inner
			}
		}
		if err != nil || reply.Status != http.StatusForbidden || said != (fault{c.code, message}) || got.XMLName.Local != c.root && reply.ContentType != c.root {
			t.Errorf("%s: %d %s %q: %v", c.url, reply.Status, reply.ContentType, reply.Body, err)
		}
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, aws.Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if r.Method == http.MethodDelete && flow.Worst(ops) == flow.Read {
			t.Errorf("%s is %+v", r.Line(), ops)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, aws.Service{}, "describe instances", "terminate instances", "get an item", "put an item", "a batch with a deletion",
		"PartiQL", "delete a function", "get an object", "put an object", "an upsert", "CBOR")
}

func BenchmarkMatchMiss(b *testing.B) {
	r := flowtest.Request(b, "POST", "https://api.example.test/v1/messages?beta=true", nil, "Authorization", "Bearer made-up")
	for b.Loop() {
		aws.Service{}.Match(r)
	}
}
