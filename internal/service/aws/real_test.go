//go:build e2e

package aws_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/aws"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/servicetest"
)

var (
	region = flag.String("region", "us-east-1", "the region that botocore is asked for")
	perAPI = flag.String("per-api", "5", "how many of each API's operations botocore builds")
)

// The operations that are shown under the name of another with the same route.
var shownAs = map[string]string{
	"ListDirectoryBuckets": "ListBuckets", "GetBucketLifecycle": "GetBucketLifecycleConfiguration", "PutBucketLifecycle": "PutBucketLifecycleConfiguration",
	"GetBucketNotification": "GetBucketNotificationConfiguration", "PutBucketNotification": "PutBucketNotificationConfiguration",
}

// These go to a customer's own host, or to the sign-in pages'. Timestream's client asks for its host first.
var elsewhere = []string{
	"apigatewaymanagementapi", "cloudsearchdomain", "neptune-graph", "signin", "timestream-query", "timestream-write", "WriteGetObjectResponse",
}

func python(t *testing.T, args ...string) *exec.Cmd {
	moto, err := exec.LookPath("moto_server") // the Python beside it has botocore
	if err != nil {
		t.Fatal(err)
	}
	return exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(moto), "python"), args...)
}

func TestBotocoreReadsTheRefusalsThatMotoCannotShow(t *testing.T) {
	server := httptest.NewServer(&servicetest.Guard{Service: aws.Service{}, Next: http.NotFoundHandler()})
	defer server.Close()
	output, err := python(t, "-c", `
import sys, botocore.config, botocore.exceptions, botocore.session
config = botocore.config.Config(parameter_validation=False)
for api, name, params in [
    ("eventbridgev2", "DeleteEventBus", {}), ("lambda", "DeleteFunction", {"FunctionName": "f"}), ("cloudfront", "DeleteDistribution", {"Id": "d"}),
    ("ses", "DeleteIdentity", {}), ("sesv2", "DeleteEmailIdentity", {"EmailIdentity": "a"}), ("sdb", "DeleteDomain", {}),
]:
    client = botocore.session.get_session().create_client(
        api, "us-east-1", endpoint_url=sys.argv[1], aws_access_key_id="made-up", aws_secret_access_key="made-up", config=config)
    try:
        client._make_api_call(name, params)
    except botocore.exceptions.ClientError as error:
        print(error)
`, server.URL).CombinedOutput()
	if err != nil || strings.Count(string(output), "(AccessDenied") != 6 || strings.Count(string(output), servicetest.Refusal) != 6 {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestRequestsBuiltByBotocoreAreNamedRightly(t *testing.T) {
	var complaints bytes.Buffer
	command := python(t, "testdata/requests.py", *region, *perAPI)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	count := 0
	for line := range bytes.Lines(output) {
		var sent struct {
			API, Name, Method, URL string
			Headers                []string
			Body                   []byte
		}
		if err := json.Unmarshal(line, &sent); err != nil {
			t.Fatal(err)
		}
		api := catalog.Named(sent.API)
		if api == nil || api.Operation(sent.Name) == nil { // this botocore is newer than the table
			continue
		}
		if slices.Contains(elsewhere, sent.API) || slices.Contains(elsewhere, sent.Name) {
			continue
		}
		count++
		r := flowtest.Request(t, sent.Method, sent.URL, sent.Body, sent.Headers...)
		ops, want := aws.Service{}.Inspect(r), api.Operation(sent.Name)
		name := strings.TrimSuffix(strings.Fields(ops[0].Summary)[1], ":")
		if len(ops) != 1 || name != sent.Name && name != shownAs[sent.Name] || ops[0].Unread != nil || len(want.Rules) == 0 && ops[0].Effect != want.Effect {
			t.Errorf("%s %s, sent as %s %s, is %+v", sent.API, sent.Name, sent.Method, sent.URL, ops)
		}
		if (aws.Service{}).Match(r) != flow.ByHost {
			t.Errorf("%s %s does not open %s", sent.API, sent.Name, r.Target)
		}
	}
	if t.Logf("%d requests; %d more could not be built", count, strings.Count(complaints.String(), "\n")); count < 1000 {
		t.Errorf("too few were built:\n%s", &complaints)
	}
}
