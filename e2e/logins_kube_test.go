//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// selfSigned returns a client's certificate and key.
func selfSigned(t *testing.T, name string, expiry time.Time) (certificate, key string) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: expiry, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, _ := x509.MarshalECPrivateKey(private)
	return inPEM("CERTIFICATE", der), inPEM("EC PRIVATE KEY", keyDER)
}

func TestKubectlLogsInAsEachKindOfUser(t *testing.T) {
	t.Parallel()
	tomorrow := time.Now().Add(24 * time.Hour)
	ada, adaKey := selfSigned(t, "ada", tomorrow)
	bob, bobKey := selfSigned(t, "bob", tomorrow)
	old, oldKey := selfSigned(t, "old", time.Now().Add(-time.Hour))
	authorities := filepath.Join(t.TempDir(), "clients.pem")
	if err := os.WriteFile(authorities, []byte(ada+bob), 0o600); err != nil {
		t.Fatal(err)
	}
	u := cluster(t, "--client-ca-file="+authorities)
	for _, key := range []string{adaKey, bobKey} {
		u.secret(strings.Split(key, "\n")[1])
	}
	u.write("~/.kube/token", u.secret(kubeToken)+"\n")
	u.write("~/.kube/old.crt", old)
	u.write("~/.kube/old.key", oldKey)
	const answer = `{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","status":{%s}}`
	u.write("~/.kube/token.json", fmt.Sprintf(answer, `"token":"`+kubeToken+`"`))
	u.write("~/.kube/certificate.json", fmt.Sprintf(answer, fmt.Sprintf(`"clientCertificateData":%q,"clientKeyData":%q`, bob, bobKey)))
	u.program("cloud-login", `cat "$HOME/.kube/$1.json"`)
	plugin := "{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable, command: cloud-login, args: [%s]}}"
	users, contexts := "users:\n", "contexts:\n"
	for name, user := range map[string]string{
		"file": "{tokenFile: token}", "plugin": fmt.Sprintf(plugin, "token"), "plugin-certificate": fmt.Sprintf(plugin, "certificate"),
		"logged-out": fmt.Sprintf(plugin, "missing"), "old": "{client-certificate: old.crt, client-key: old.key}",
		"certificate": fmt.Sprintf("{client-certificate-data: %s, client-key-data: %s}",
			base64.StdEncoding.EncodeToString([]byte(ada)), base64.StdEncoding.EncodeToString([]byte(adaKey))),
	} {
		users += fmt.Sprintf("- {name: %s, user: %s}\n", name, user)
		contexts += fmt.Sprintf("- {name: %s, context: {cluster: dev, user: %[1]s}}\n", name)
	}
	u.write("~/.kube/more", "apiVersion: v1\nkind: Config\n"+users+contexts)
	u.setenv("KUBECONFIG=" + u.path("~/.kube/config") + ":" + u.path("~/.kube/more"))
	u.settings(impatient)

	const whoami = `for each in dev file plugin certificate plugin-certificate certificate; do
		printf '%s ' "$(kubectl --context $each auth whoami -o jsonpath={.status.userInfo.username})"; done`
	const everyone = "dev dev dev ada bob ada "
	u.host("until kubectl --context certificate auth whoami; do sleep 0.2; done") // the server makes its roles after it is ready
	// The connection that has a certificate is open, and a request with no decoy must not ride on it.
	u.inside(`! kubectl --context logged-out get --raw /api; `+whoami+`
		curl -sS "$(kubectl config view -o jsonpath={.clusters[0].cluster.server})/api"`).
		expect(0, everyone, "system:anonymous", "kubeconfig old: its certificate expired", "kubeconfig logged-out", "log in as cloud-login asks")
}

// No current kube-apiserver takes a password.
func TestKubectlLogsInWithAPassword(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	password := u.madeUp("", "password")
	u.write("~/.kube/config", `{"current-context": "a", "clusters": [{"name": "a", "cluster": {"server": "https://kube.example"}}],
		"contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}], "users": [{"name": "a", "user": {"username": "ada", "password": "`+password+`"}}]}`)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ada:"+password))
	u.settings(impatient + u.serve(admits("Authorization", map[string]string{"kube.example": basic}), "kube.example"))
	u.inside("kubectl get --raw /api").expect(0, "to kube.example")
}
