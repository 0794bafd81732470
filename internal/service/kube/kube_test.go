package kube_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/kube"
	"drawbar/internal/service/servicetest"
)

const shop = "https://kube.test/api/v1/namespaces/shop"

func inspect(t *testing.T, method, url, contentType string, body []byte) flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, kube.Service{}, flowtest.Request(t, method, url, body, "Content-Type", contentType))[0]
}

func TestCases(t *testing.T) { servicetest.Run(t, kube.Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	// The API server compares methods and segments exactly, and knows no override.
	servicetest.Respell(t, kube.Service{}, "method in a header", "method in lower case", "path in capitals", "path parameter")
}

func TestRefusalIsAForbiddenStatus(t *testing.T) {
	reply := kube.Service{}.Refuse(flowtest.Request(t, "GET", shop, nil), `no "web" <today>`)
	var status struct {
		Kind, APIVersion, Status, Reason, Message string
		Code                                      int
	}
	if err := json.Unmarshal(reply.Body, &status); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(status); reply.Status != http.StatusForbidden || got != `{Status v1 Failure Forbidden no "web" <today> 403}` {
		t.Errorf("got %d %s", reply.Status, got)
	}
}

func TestBodyPastTheLimitTakesTheWorstOfItsRoute(t *testing.T) {
	huge := []byte(`{"dryRun":["All"]}` + strings.Repeat(" ", 4<<20))
	if op := inspect(t, "DELETE", shop+"/pods/web?dryRun=All", jsonType, huge); op.Effect != flow.Destructive || !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("delete: %+v", op)
	}
	if op := inspect(t, "POST", shop+"/configmaps", jsonType, huge); op.Effect != flow.Write || !strings.Contains(op.Detail, "too large") {
		t.Errorf("create: %+v", op)
	}
}

func TestYAMLAliasBombIsRefused(t *testing.T) {
	bomb := "dryRun: [All]\na0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	if op := inspect(t, "DELETE", shop+"/pods/web", yamlType, []byte(bomb)); !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("got %+v", op)
	}
}

func TestEmptyChunkedBodyLeavesTheDryRunToTheQuery(t *testing.T) {
	r := flowtest.Request(t, "DELETE", shop+"/pods/web?dryRun=All", nil)
	r.Length = -1
	if op := (kube.Service{}).Inspect(r)[0]; op.Effect != flow.Read {
		t.Errorf("got %+v", op)
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, kube.Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if r.Method == http.MethodDelete && ops[0].Effect != flow.Destructive && !strings.HasSuffix(ops[0].Summary, " (dry run)") {
			t.Errorf("%s is %+v", r.Line(), ops[0])
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, kube.Service{}, "get a pod", "delete a pod", "create a config map", "scale up",
		"exec over a WebSocket", "a dry run in protobuf", "a Secret shows its keys")
}
