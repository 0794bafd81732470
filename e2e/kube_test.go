//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"testing"
)

const kubeToken = "made-up-REAL-kube-token-0123456789"

// cluster gives the user a real kube-apiserver, named only in their kubeconfig.
func cluster(t *testing.T, flags ...string) *user {
	u := newUser(t)
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	der, _ := x509.MarshalECPrivateKey(key)
	u.write("~/cluster/sa.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	u.write("~/cluster/tokens.csv", kubeToken+`,dev,1,"system:masters"`+"\n")
	dir, etcd, port := u.path("~/cluster"), "http://127.0.0.1:"+u.freePort(), u.freePort()
	u.start("etcd", "--data-dir="+dir+"/etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls=http://127.0.0.1:"+u.freePort())
	server := u.start(append([]string{"kube-apiserver", "--etcd-servers=" + etcd, "--cert-dir=" + dir,
		"--bind-address=127.0.0.1", "--secure-port=" + port, "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=https://kube.example.test",
		"--service-account-key-file=" + dir + "/sa.key", "--service-account-signing-key-file=" + dir + "/sa.key",
		"--token-auth-file=" + dir + "/tokens.csv", "--authorization-mode=RBAC"}, flags...)...)
	u.write("~/.kube/config", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: dev
clusters: [{name: dev, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %s/apiserver.crt}}]
users: [{name: dev, user: {token: %s}}]
contexts: [{name: dev, context: {cluster: dev, user: dev}}]
`, port, dir, kubeToken))
	server.until("it was ready", func() bool { return u.start("kubectl", "create", "configmap", "prices").wait() == 0 })
	return u
}

func TestKubectlDeleteIsHeldAndThenApprovedOrDeniedAtTheTerminal(t *testing.T) {
	t.Parallel()
	u := cluster(t)
	output := u.inside(`kubectl get configmaps; kubectl delete --dry-run=server configmap prices; cat "$KUBECONFIG"`).expect(0, "prices")
	lacks(t, output, kubeToken)

	c := u.console("drawbar", "run", "--", "kubectl", "delete", "configmap", "prices")
	c.answer("delete configmaps/prices", deny)
	c.expect(1, "Error from server (Forbidden)", refusal)
	contains(t, u.host("kubectl get configmaps"), "prices")

	c = u.console("drawbar", "run", "--", "kubectl", "delete", "configmap", "prices")
	c.prompt()
	contains(t, u.host("kubectl get configmaps"), "prices")
	c.answer("delete configmaps/prices", allowOnce)
	c.expect(0, "deleted")
	lacks(t, u.host("kubectl get configmaps"), "prices")
}
