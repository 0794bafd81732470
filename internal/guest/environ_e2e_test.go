//go:build e2e

package guest

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"
)

func TestRuntimesUseTheProxyAndTrustItsCA(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"Get.java": `class Get { public static void main(String[] a) throws Exception {
		new java.net.URL("https://example.com/").openStream().transferTo(System.out); } }`})
	trustStore := func(caFile string) string {
		text, err := os.ReadFile(caFile)
		must(t, err)
		block, _ := pem.Decode(text)
		ca, err := x509.ParseCertificate(block.Bytes)
		must(t, err)
		store, err := pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{ca}, "")
		must(t, err, os.WriteFile(caFile+`".p12`, store, 0o600))
		return caFile + `".p12`
	}
	for _, args := range [][]string{
		{"node", "-e", `fetch("https://example.com/").then(r => r.text()).then(console.log)`},
		{"python3", "-c", `import urllib.request as r; print(r.urlopen("https://example.com/").read())`},
		{"java", filepath.Join(dir, "Get.java")},
	} {
		output := viaProxy(t, trustStore, args...)
		t.Log(output)
		if !strings.Contains(output, "reached") {
			t.Errorf("%s: %s", args[0], output)
		}
	}
}
