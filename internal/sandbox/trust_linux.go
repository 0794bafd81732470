package sandbox

import (
	"bytes"
	"crypto/sha1"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
)

var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt",                // Debian, Ubuntu, Arch, Alpine, NixOS
	"/etc/pki/tls/certs/ca-bundle.crt",                  // Fedora, RHEL
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora, RHEL
	"/etc/pki/tls/cert.pem",
	"/etc/ssl/ca-bundle.pem", // openSUSE
	"/etc/ssl/certs/ca-bundle.crt",
	"/etc/ssl/cert.pem", // Alpine
}

// hashedFolders are where OpenSSL looks for a certificate by the hash of its subject.
var hashedFolders = []string{"/etc/ssl/certs", "/etc/pki/tls/certs"}

// trustFiles adds ca to the system's trust store. follow resolves a path as it will be inside.
func trustFiles(ca []byte, follow func(string) string) (map[string][]byte, error) {
	if len(ca) == 0 {
		return nil, nil
	}
	files := map[string][]byte{CAFile: ca}
	for _, path := range slices.Backward(systemBundles) {
		if roots, err := os.ReadFile(path); err == nil {
			files[BundleFile] = slices.Concat(roots, []byte("\n"), ca)
			files[follow(path)] = files[BundleFile]
		}
	}
	if files[BundleFile] == nil {
		files[BundleFile], files[systemBundles[0]] = ca, ca
	}
	block, rest := pem.Decode(ca)
	if block == nil {
		return nil, errors.New("read the sandbox's CA: it is not PEM")
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		hash, err := subjectHash(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("read the sandbox's CA: a %q block: %w", block.Type, err)
		}
		for _, folder := range hashedFolders {
			for n := 0; isDir(folder); n++ {
				if path := fmt.Sprintf("%s/%08x.%d", folder, hash, n); files[path] == nil && !exists(path) {
					files[path] = pem.EncodeToMemory(block)
					break
				}
			}
		}
	}
	return files, nil
}

// encoding/asn1 treats a slice type whose name ends in SET as one.
type attributeSET []struct {
	Type  asn1.ObjectIdentifier
	Value string `asn1:"utf8"`
}

// subjectHash is what "openssl x509 -subject_hash" prints: a hash of the
// subject's parts as UTF-8, with ASCII case and spacing folded.
func subjectHash(der []byte) (uint32, error) {
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return 0, err
	}
	var subject []attributeSET
	if _, err := asn1.Unmarshal(cert.RawSubject, &subject); err != nil {
		return 0, err
	}
	hash := sha1.New()
	for _, set := range subject {
		for i := range set {
			set[i].Value = foldASCII(set[i].Value)
		}
		encoded, err := asn1.Marshal(set)
		if err != nil {
			return 0, err
		}
		hash.Write(encoded)
	}
	return binary.LittleEndian.Uint32(hash.Sum(nil)), nil
}

func foldASCII(text string) string {
	words := bytes.FieldsFunc([]byte(text), func(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' })
	folded := bytes.Join(words, []byte(" "))
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}
