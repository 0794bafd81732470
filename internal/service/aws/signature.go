package aws

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// No client sends more than one signature. A few are read, so that the worst counts.
const maxSigningNames = 8

// signingNames returns the services that r is signed for, in lower case. Signature
// version 2 names none, unless it is in S3's form.
func signingNames(r *flow.Request) (names []string, signed bool) {
	add := func(name string) {
		if name = strings.ToLower(name); name != "" && !slices.Contains(names, name) && len(names) < maxSigningNames {
			names = append(names, name)
		}
		signed = true
	}
	for _, value := range r.Header["Authorization"] {
		switch {
		case strings.HasPrefix(value, "AWS4-"):
			_, credential, _ := strings.Cut(value, "Credential=")
			add(serviceIn(credential))
		case strings.HasPrefix(value, "AWS "):
			add("s3")
		}
	}
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if strings.IndexByte(name, '%') >= 0 {
			name, _ = unescape(name)
		}
		switch name {
		case "X-Amz-Credential":
			credential, _ := unescape(value)
			add(serviceIn(credential))
		case "AWSAccessKeyId":
			add("")
		}
	}
	return names, signed
}

// serviceIn reads KEY/DATE/REGION/SERVICE/aws4_request from the right, since SigV4a has no region.
func serviceIn(credential string) string {
	scope, _, ok := strings.Cut(credential, "/aws4_request")
	if !ok {
		return ""
	}
	return scope[strings.LastIndexByte(scope, '/')+1:]
}

func signedInHeader(r *flow.Request) bool {
	value := r.Header.Get("Authorization")
	return strings.HasPrefix(value, "AWS4-") && serviceIn(value) != "" || strings.HasPrefix(value, "AWS ")
}

// Parameters and headers that say how a request is signed and sent, and may change on a retry.
var envelope = []string{
	"action", "version", "x-id", "awsaccesskeyid", "signature", "signatureversion", "signaturemethod", "securitytoken", "expires", "timestamp",
	"x-amz-algorithm", "x-amz-credential", "x-amz-date", "x-amz-expires", "x-amz-signedheaders", "x-amz-signature", "x-amz-security-token",
	"x-amz-region-set", "x-amz-s3session-token", "x-amz-content-sha256", "x-amz-target", "x-amz-user-agent", "x-amz-api-version",
	"x-amz-trailer", "x-amz-decoded-content-length", "x-amz-sdk-checksum-algorithm",
}

func inEnvelope(name string) bool { return isAny(name, envelope...) }
