//go:build e2e

package aws_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/aws"
	"drawbar/internal/service/aws/catalog"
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

func TestRequestsBuiltByBotocoreAreNamedRightly(t *testing.T) {
	moto, err := exec.LookPath("moto_server") // the Python beside it has botocore
	if err != nil {
		t.Fatal(err)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(moto), "python"), "testdata/requests.py", *region, *perAPI)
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
