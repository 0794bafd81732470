package kube_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protowire"

	"drawbar/internal/flow"
)

const (
	jsonType  = "application/json"
	yamlType  = "application/yaml"
	protoType = "application/vnd.kubernetes.protobuf"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func protoField(number protowire.Number, parts ...string) string {
	tag := protowire.AppendTag(nil, number, protowire.BytesType)
	return string(protowire.AppendString(tag, strings.Join(parts, "")))
}

func protoObject(apiVersion, kind string, fields ...string) string {
	return "k8s\x00" + protoField(1, protoField(1, apiVersion), protoField(2, kind)) + protoField(2, fields...)
}

// encodings returns one object in each media type.
func encodings(t *testing.T, object map[string]any, asProto string) map[string][]byte {
	t.Helper()
	asJSON, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	asYAML, err := yaml.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{jsonType: asJSON, yamlType: asYAML, protoType: []byte(asProto)}
}

func TestNamesAndEscapesNeverChangeTheEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	names := []string{"web", "exec", "eviction", "proxy", "watch", "status", "api", "apis", "v1", "namespaces", "pods", "healthz"}
	calls := []struct {
		method, subresource string
		want                flow.Effect
	}{
		{"GET", "", flow.Read}, {"GET", "/log", flow.Read}, {"PATCH", "", flow.Write}, {"GET", "/exec", flow.Write},
		{"GET", "/proxy/metrics", flow.Write}, {"DELETE", "", flow.Destructive}, {"POST", "/eviction", flow.Destructive},
	}
	for range 2000 {
		c := pick(random, calls...)
		path := pick(random, "", "k8s/clusters/"+pick(random, names...)+"/") + "api/v1/namespaces/" + pick(random, names...) +
			"/pods/" + pick(random, names...) + c.subresource + pick(random, "", "/")
		url := "https://kube.test/"
		for _, char := range path {
			url += pick(random, string(char), string(char), fmt.Sprintf("%%%02X", char))
		}
		got, plain := inspect(t, c.method, url, jsonType, nil), inspect(t, c.method, "https://kube.test/"+path, jsonType, nil)
		if got.Effect != c.want || got.Summary != plain.Summary {
			t.Fatalf("%s %s is %+v, want %s: %s", c.method, url, got, c.want, plain.Summary)
		}
	}
}

func TestEveryEncodingAgreesOnADryRun(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		values, fields := []string{}, []string{protoField(4, "All")}
		for range random.IntN(3) {
			value := pick(random, "All", "All", "All", "all", "")
			values, fields = append(values, value), append(fields, protoField(5, value))
		}
		want := flow.Destructive
		if joined := strings.Join(values, ","); joined == "All" || joined == "All,All" {
			want = flow.Read
		}
		object := map[string]any{"propagationPolicy": "All", "dryRun": values}
		for mediaType, body := range encodings(t, object, protoObject("v1", "DeleteOptions", fields...)) {
			if op := inspect(t, "DELETE", shop+"/pods/web"+pick(random, "", "?dryRun=All"), mediaType, body); op.Effect != want || op.Unread != nil {
				t.Fatalf("%q is %+v, want %s", body, op, want)
			}
		}
	}
}

func TestSecretValuesAreNeverShownEvenFromABodyCutShort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		value := "hunter2" + pick(random, "", "\n", `"`, ": x", "\x00", "é")
		key := pick(random, "password", "name", "type", "kind", "labels", "path", "metadata")
		object := map[string]any{
			"metadata":                         map[string]any{"name": "db", "annotations": map[string]any{key: value}},
			pick(random, "data", "stringData"): map[string]any{key: value},
		}
		asProto := protoObject("v1", "Secret", protoField(pick[protowire.Number](random, 2, 4), protoField(1, key), protoField(2, value)))
		method, cut := pick(random, "POST", "PUT", "PATCH"), pick(random, 0, random.IntN(30))
		for mediaType, body := range encodings(t, object, asProto) {
			op := inspect(t, method, shop+"/secrets/db", mediaType, body[:len(body)-cut])
			if shown := fmt.Sprint(op); strings.Contains(shown, "hunter2") || cut == 0 && !strings.Contains(shown, key) {
				t.Fatalf("%q is shown as %s", body, shown)
			}
		}
	}
}
