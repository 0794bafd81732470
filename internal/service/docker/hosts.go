package docker

import "strings"

type host int

const (
	otherHost  host = iota
	vendorHost      // Docker Hub's registry, token and download servers
	hubHost         // serves Hub's own API, and the registry under an old name
)

// Docker's allowlist names one bucket of this storage account for anonymous pulls.
// The rest of the storage domain belongs to strangers.
const storageAccount = ".6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com"

func hostKind(name string) host {
	if name == "docker.io" || strings.HasSuffix(name, ".docker.io") || strings.HasSuffix(name, storageAccount) {
		return vendorHost
	}
	// Only parts of the company's domain, which also holds a forum and hired services.
	if below, ok := strings.CutSuffix(name, ".docker.com"); ok {
		switch below[strings.LastIndexByte(below, '.')+1:] {
		case "hub":
			return hubHost
		case "cloudflare", "cloudfront":
			return vendorHost
		}
	}
	return otherHost
}
