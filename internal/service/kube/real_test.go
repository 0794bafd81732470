//go:build e2e

package kube_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/service/kube"
	"drawbar/internal/service/servicetest"
)

const (
	pods        = "/api/v1/namespaces/shop/pods"
	deployments = "/apis/apps/v1/namespaces/shop/deployments"

	podSpec    = `"spec":{"containers":[{"name":"app","image":"app"}]}`
	pod        = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},` + podSpec + `}`
	deployment = `{"metadata":{"name":"web"},"spec":{"replicas":2,"minReadySeconds":1,"selector":{"matchLabels":{"a":"b"}},` +
		`"template":{"metadata":{"labels":{"a":"b"}},` + podSpec + `}}}`
)

func TestAgainstARealServer(t *testing.T) {
	c := startCluster(t)
	t.Run("a deletion is a read just when the pod survives", c.testDeletions)
	t.Run("an update is destructive just when no replica is left", c.testScaling)
	t.Run("kubectl reads freely and prints refusals", c.testKubectl)
}

type rawCall struct{ method, path, contentType, body string }

// agrees checks a call's class against what the server did. Only a call that
// was refused by the server, or that we could not read, may be classed too high.
func (c *cluster) agrees(t *testing.T, call rawCall, destroyed func() bool) {
	t.Helper()
	op := inspect(t, call.method, c.url+call.path, call.contentType, []byte(call.body))
	status, reply := c.do(call.method, call.path, call.contentType, call.body)
	if status == 0 {
		t.Fatal(reply)
	}
	happened := destroyed()
	if happened != (op.Effect == flow.Destructive) && (happened || status < 300 && op.Unread == nil) {
		t.Errorf("%q is %s; the server said %d, and destroyed = %t", call, op.Effect, status, happened)
	}
	t.Logf("%d destroyed=%t %s %q", status, happened, op.Effect, call)
}

func (c *cluster) testDeletions(t *testing.T) {
	const eviction = `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"web"}`
	all, name := protoField(5, "All"), protoField(1, protoField(1, "web"))
	var calls []rawCall
	for contentType, bodies := range map[string][]string{
		jsonType: {
			"", "{}", " ", "null", `{"dryRun":["All"]}`, `{"DryRun":["All"]}`, `{"dry\u0052un":["All"]}`, `{"dryRun":[]}`,
			`{"dryRun":["All"],"dryRun":[]}`, `{"dryRun":["All"],"dryRun":null}`, `{"dryRun":[],"dryRun":["All"]}`, `{"dryRun":["All"]}{}`,
		},
		yamlType: {
			"dryRun: [All]", "# nothing", "a: b\n---\ndryRun: [All]", "---\n---\ndryRun: [All]", "a: &a [All]\ndryRun: *a",
			"dryRun: [All]\n<<: {dryRun: []}", "dryRun: [All]\n!!binary ZHJ5UnVu: []", "dryRun: [All]\ndryRun: []",
			`{"dryRun":["All"],"dryRun":[]}`, "dryRun: [All] #\u2028dryRun: []",
		},
		protoType: {
			protoObject("v1", "DeleteOptions"), protoObject("v1", "DeleteOptions", all),
			protoObject("v1", "DeleteOptions", all) + protoField(2),
			protoObject("v1", "DeleteOptions", all) + protoField(3, "gzip") + protoField(4, jsonType),
		},
		"": {`{"dryRun":["All"]}`},
	} {
		for _, body := range bodies {
			calls = append(calls, rawCall{"DELETE", pods + "/web", contentType, body}, rawCall{"DELETE", pods, contentType, body})
		}
	}
	for contentType, bodies := range map[string][]string{
		jsonType: {
			eviction + "}", eviction + `,"dryRun":["All"]}`, eviction + `,"deleteOptions":{}}`, eviction + `,"deleteOptions":{"dryRun":["All"]}}`,
			eviction + `,"deleteOptions":{"dryRun":["All"]},"deleteOptions":{}}`, eviction + `,"deleteOptions":{"dryRun":["All"]},"deleteOptions":null}`,
		},
		yamlType:  {eviction + `,"deleteOptions":{"dryRun":["All"]},"deleteOptions":{}}`},
		protoType: {protoObject("policy/v1", "Eviction", name), protoObject("policy/v1", "Eviction", name, protoField(2, all), protoField(2))},
	} {
		for _, body := range bodies {
			calls = append(calls, rawCall{"POST", pods + "/web/eviction", contentType, body})
		}
	}
	for _, path := range []string{"/web%2Feviction/", "/web//eviction", "/web/eviction//", "/web/eviction:now", "/web/Eviction", "/web/eviction/x"} {
		calls = append(calls, rawCall{"POST", pods + path, jsonType, eviction + "}"})
	}
	for _, call := range calls {
		for _, query := range []string{"", "?dryRun=All", "?dryRun=All;a=b", "?dryRun="} {
			c.create(t, pods, pod)
			c.agrees(t, rawCall{call.method, call.path + query, call.contentType, call.body}, func() bool {
				status, _ := c.do("GET", pods+"/web", "", "")
				return status == http.StatusNotFound
			})
		}
	}
}

func (c *cluster) testScaling(t *testing.T) {
	const (
		web   = deployments + "/web"
		scale = `{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":"web"}`
	)
	name := protoField(1, protoField(1, "web"))
	calls := []rawCall{
		{"PUT", web + "/scale", jsonType, scale + "}"},
		{"PUT", web + "/scale", jsonType, scale + `,"spec":{"replicas":1}}`},
		{"PUT", web + "/scale", protoType, protoObject("autoscaling/v1", "Scale", name)},
		{"PUT", web + "/scale", protoType, protoObject("autoscaling/v1", "Scale", name, protoField(2, "\x08\x03"))},
		{"PUT", web + "/scale", protoType, protoObject("autoscaling/v1", "Scale", name, protoField(2, "\x08\x80\x80\x80\x80\x10"))},
		{"PUT", web, jsonType, strings.Replace(deployment, `"replicas":2,`, "", 1)},
		{"PUT", web, jsonType, strings.Replace(deployment, `"replicas":2`, `"replicas":0`, 1)},
		{"PATCH", web + "/scale?fieldManager=test&force=true", "application/apply-patch+yaml", scale + ", spec: {replicas: 0x0}}"},
		{"PATCH", web + "/status", "application/merge-patch+json", `{"spec":{"replicas":0}}`},
	}
	for contentType, bodies := range map[string][]string{
		"application/merge-patch+json": {`{}`, `{"spec":{}}`, `{"spec":null}`, `{"spec":{"replicas":null}}`, `{"spec":{"replicas":0}}`, `{"spec":{"Replicas":0}}`},
		"application/strategic-merge-patch+json": {
			`{"spec":{"replicas":-0}}`, `{"spec":{"replicas":3}}`, `{"spec":{"$patch":"replace"}}`, `{"spec":{"$patch":"delete"}}`, `{"spec":{"$retainKeys":[]}}`,
		},
		"application/json-patch+json": {
			`[{"op":"replace","path":"/spec/replicas","value":0}]`, `[{"op":"replace","path":"/spec/replicas","value":1}]`,
			`[{"op":"replace","path":"x/spec/replicas","value":0}]`, `[{"op":"remove","path":"/spec/replicas"}]`,
			`[{"op":"add","path":"/spec","value":{}}]`, `[{"op":"move","from":"/spec/replicas","path":"/status/replicas"}]`,
		},
	} {
		for _, body := range bodies {
			calls = append(calls, rawCall{"PATCH", web, contentType, body}, rawCall{"PATCH", web + "/scale", contentType, body})
		}
	}
	for _, call := range calls {
		c.do("DELETE", web, "", "")
		c.create(t, deployments, deployment)
		c.agrees(t, call, func() bool {
			_, reply := c.do("GET", web, "", "")
			return strings.Contains(reply, `"spec":{"replicas":0`) || strings.Contains(reply, "\"spec\": {\n    \"replicas\": 0")
		})
	}
}

func (c *cluster) testKubectl(t *testing.T) {
	upstream, err := url.Parse(c.url)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport = c.transport
	guard := &servicetest.Guard{Service: kube.Service{}, Next: proxy}
	front := httptest.NewTLSServer(guard)
	defer front.Close()
	c.create(t, pods, pod)
	c.create(t, deployments, deployment)
	c.do("PATCH", pods+"/web/status", "application/merge-patch+json", `{"status":{"phase":"Running"}}`)

	home := t.TempDir()
	for command, want := range map[string]string{
		"version":                         "",
		"get all":                         "",
		"describe pod web":                "",
		"explain pods":                    "",
		"auth can-i --list":               "",
		"auth whoami":                     "",
		"delete pod web --dry-run=server": "",
		"apply -f - --dry-run=server":     "",
		"scale deployment web --replicas=0 --dry-run=server": "",

		"delete pod web":                                   "destructive: delete pods/web in namespace shop",
		"scale deployment web --replicas=0":                "destructive: patch deployments.apps/web/scale in namespace shop, scaling it to zero",
		"create deployment api --image=api:2":              "write: create deployments.apps/api in namespace shop",
		"create secret generic db --from-literal=a=hunter": "write: create secrets/db in namespace shop",
		"exec web -- ls /":                                 "write: exec pods/web in namespace shop, container app: ls /",
		"attach web":                                       "write: attach pods/web in namespace shop, container app",
		"port-forward web :80":                             "write: port-forward pods/web in namespace shop",
	} {
		cmd := exec.Command("kubectl", append([]string{"-s", front.URL, "--insecure-skip-tls-verify", "--token=made-up", "-n", "shop"}, strings.Fields(command)...)...)
		cmd.Env, cmd.Stdin = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, strings.NewReader(pod)
		output, err := cmd.CombinedOutput()
		if (err != nil) != (want != "") || want != "" && !strings.Contains(string(output), servicetest.Refusal) {
			t.Errorf("kubectl %s: %v\n%s", command, err, output)
		}
		for _, op := range guard.Refused() {
			if got := op.Effect.String() + ": " + op.Summary; got != want || strings.Contains(op.Detail, "hunter") {
				t.Errorf("kubectl %s: got %q, want %q\n%s", command, got, want, op.Detail)
			}
			t.Logf("kubectl %s\n%s%s", command, output, op.Detail)
		}
	}
}
