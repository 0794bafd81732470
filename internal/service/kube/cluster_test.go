//go:build e2e

package kube_test

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A cluster is a real kube-apiserver and etcd on loopback, with no nodes.
type cluster struct {
	url       string
	transport *http.Transport
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	dir := t.TempDir()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	must(t, os.WriteFile(filepath.Join(dir, "sa.key"), keyPEM, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte("made-up,dev,1,system:masters\n"), 0o600))

	etcd, port := "http://127.0.0.1:"+freePort(t), freePort(t)
	start(t, dir, "etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls=http://127.0.0.1:"+freePort(t))
	start(t, dir, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=certs", "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=https://kube.test",
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--token-auth-file=tokens.csv", "--disable-admission-plugins=ServiceAccount")

	c := &cluster{url: "https://127.0.0.1:" + port, transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		status, reply := c.do("POST", "/api/v1/namespaces", jsonType, `{"metadata":{"name":"shop"}}`)
		if status == http.StatusCreated {
			return c
		}
		if time.Now().After(deadline) {
			t.Fatalf("the API server did not start: %s", reply)
		}
	}
}

// do returns status 0 and the error if there is no answer.
func (c *cluster) do(method, path, contentType, body string) (status int, reply string) {
	req, err := http.NewRequest(method, c.url+path, bytes.NewReader([]byte(body)))
	if err != nil {
		return 0, err.Error()
	}
	req.Header.Set("Authorization", "Bearer made-up")
	req.Header.Set("Content-Type", contentType)
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err.Error()
	}
	return resp.StatusCode, string(content)
}

func (c *cluster) create(t *testing.T, path, object string) {
	t.Helper()
	if status, reply := c.do("POST", path, jsonType, object); status != http.StatusCreated && status != http.StatusConflict {
		t.Fatalf("create %s: %s", path, reply)
	}
}

func start(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, []string{}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
