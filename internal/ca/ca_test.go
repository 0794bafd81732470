package ca

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestProcessesThatStartTogetherShareOnePrivateAuthority(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	certificates := make([][]byte, 8)
	var opening sync.WaitGroup
	for i := range certificates {
		opening.Go(func() {
			if a, err := Open(dir); err != nil {
				t.Error(err)
			} else {
				certificates[i] = a.PEM()
			}
		})
	}
	opening.Wait()
	for _, certificate := range certificates {
		if !bytes.Equal(certificate, certificates[0]) || bytes.Contains(certificate, []byte("PRIVATE")) {
			t.Fatalf("got\n%s\nand\n%s", certificate, certificates[0])
		}
	}
	files, _ := os.ReadDir(dir)
	if info, _ := files[0].Info(); len(files) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, the first with mode %v", files, info.Mode())
	}
}

func TestCertificatesVerifyForTheirHostAloneHoweverLongARunLasts(t *testing.T) {
	now := time.Now()
	a, err := open(t.TempDir(), func() time.Time { return now })
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(a.PEM())
	for range 3 {
		for _, host := range []string{"example.com", "10.0.0.1", "::1", strings.Repeat("long.", 30) + "example"} {
			leaf, err := a.Issue(host)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now}); err != nil {
				t.Errorf("%s: %v", host, err)
			}
			if leaf.Leaf.VerifyHostname("other.example") == nil {
				t.Errorf("%s: the certificate is good for another host", host)
			}
		}
		now = now.Add(leafLife + time.Hour)
	}
}

func TestADamagedOrExpiredAuthorityIsAnErrorWithTheFix(t *testing.T) {
	damaged, expired := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(damaged, "ca-key.pem"), []byte("junk"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := open(expired, func() time.Time { return time.Now().Add(-2 * rootLife) }); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{damaged, expired} {
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "hint: delete") {
			t.Errorf("got %v", err)
		}
	}
}
