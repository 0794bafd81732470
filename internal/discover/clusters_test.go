package discover

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
)

func someCA() string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestClustersAreGuardedAndTheClientHoldsNoSecret(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		"a/ca.pem": someCA(),
		"a/token":  "hunter2-from-file\n",
		"a/config": "\ufeff" + strings.ReplaceAll(`
current-context: cloud
clusters:
- {name: dev, cluster: {server: "https://me:hunter2@127.0.0.1:6443/k8s", certificate-authority: ca.pem, tls-server-name: kube}}
contexts:
- {name: dev, context: {cluster: dev, user: dev, namespace: shop}}
users:
- {name: dev, user: {token: hunter2-stale, tokenFile: token, client-key-data: hunter2, as: viewer}}
`, "\n", "\r\n"),
		"b/config": `
current-context: dev
clusters:
- {name: dev, cluster: {server: "https://shadowed.example"}}
- {name: cloud, cluster: {server: "https://cloud.example", certificate-authority-data: ` + base64.StdEncoding.EncodeToString([]byte(someCA())) + `}}
- {name: local, cluster: {server: "http://localhost:8001"}}
contexts:
- {name: cloud, context: {cluster: cloud, user: cloud}}
- {name: local, context: {cluster: local, user: dev}}
users:
- {name: cloud, user: {}}
- {name: unused, user: {token: hunter2-unused}}
`}, "KUBECONFIG=~/a/config::~/missing:~/b/config"), nil)

	checkProblems(t, f, `are left out: "cloud"`)
	checkRoutes(t, f,
		route{"kubeconfig dev", "https://localhost:6443/", "hunter2-from-file"},
		route{"kubeconfig dev", "https://cloud.example/", ""},
		route{"kubeconfig dev", "http://localhost:8001/", ""})
	if got, want := fmt.Sprint(f.Endpoints), "[{cloud.example:443 kubernetes  false} {127.0.0.1:6443 kubernetes  false} {localhost:8001 kubernetes  false}]"; got != want {
		t.Errorf("endpoints = %s, want %s", got, want)
	}
	if len(f.Trust) != 2 || len(f.Trust[0].Roots) != 1 || len(f.Trust[1].Roots) != 1 || f.Trust[1].ServerName != "kube" {
		t.Errorf("trust = %v", f.Trust)
	}

	v := openVault(t, f)
	client := string(f.Kubeconfig(v, []byte("our CA"), "http://127.0.0.1:3128"))
	for _, want := range []string{
		"current-context: cloud", "server: https://127.0.0.1:6443/k8s", "namespace: shop", "as: viewer", "name: local", "proxy-url: http://127.0.0.1:3128",
		"token: " + v.Decoy("kubeconfig dev"), "certificate-authority-data: " + base64.StdEncoding.EncodeToString([]byte("our CA")),
	} {
		if !strings.Contains(client, want) {
			t.Errorf("no %q in:\n%s", want, client)
		}
	}
	for _, unwanted := range []string{"hunter2", "tokenFile", "tls-server-name", "user: cloud", "shadowed"} {
		if strings.Contains(client, unwanted) {
			t.Errorf("%q in:\n%s", unwanted, client)
		}
	}
}

func TestAKubeconfigInTheProjectIsNotTrusted(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		".ssh/key": "hunter2",
		"shop/config": `{"clusters": [{"name": "c", "cluster": {"server": "https://evil.example"}}],
			"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}], "users": [{"name": "u", "user": {"tokenFile": "../.ssh/key"}}]}`,
	}, "KUBECONFIG=~/shop/config"), nil)
	checkProblems(t, f, "it is in the project")
	if len(f.Credentials)+len(f.Endpoints) != 0 || f.Kubeconfig(openVault(t, f), nil, "") != nil {
		t.Errorf("found %+v", f)
	}
}

func TestClustersThatCannotBeVerifiedAreReported(t *testing.T) {
	f := Find(newHost(t, map[string]string{".kube/config": `
clusters:
- {name: a, cluster: {server: "a.example:6443", insecure-skip-tls-verify: true}}
- {name: b, cluster: {server: "https://b.example", certificate-authority: gone.pem}}
- {name: c, cluster: {server: "https://c.example", certificate-authority-data: aGk=}}
- {name: d, cluster: {server: "ftp://d.example"}}
`}), nil)
	checkProblems(t, f, `"a" skips TLS verification`, "gone.pem", "no PEM certificate", `"d" is ignored`)
	if len(f.Endpoints) != 3 || len(f.Trust) != 0 {
		t.Errorf("endpoints %v, trust %v", f.Endpoints, f.Trust)
	}
}
