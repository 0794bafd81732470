package github

import (
	"strings"

	"drawbar/internal/service/call"
)

// ownHosts are opened for reads, so each must be one where GitHub alone runs the
// server and sees the request. That rules out a wildcard: github.io, Codespaces
// and Actions hosts run strangers' code, and camo fetches any URL that it is given.
var ownHosts = call.Hosts{
	"github.com":          true,
	"www.github.com":      true,
	"api.github.com":      true,
	"uploads.github.com":  true,
	"codeload.github.com": true, // archives
	"gist.github.com":     true,
	"lfs.github.com":      true,

	"raw.githubusercontent.com":             true,
	"gist.githubusercontent.com":            true,
	"patch-diff.githubusercontent.com":      true, // a pull request's .diff and .patch
	"objects.githubusercontent.com":         true, // release assets and attachments
	"release-assets.githubusercontent.com":  true,
	"github-releases.githubusercontent.com": true,
	"media.githubusercontent.com":           true, // raw files kept in LFS
	"github-cloud.githubusercontent.com":    true, // LFS objects
}

// apiPath returns the segments below the API's root, if the request is to the API.
func apiPath(host string, segments []string) (path []string, ok bool) {
	if rest, ok := call.Route("api/v3|uploads").Cut(segments); ok && !contentHost(host) {
		return rest, true
	}
	if _, ok := call.Route("api/graphql").Cut(segments); ok && !contentHost(host) {
		return segments[1:], true
	}
	switch label, domain, _ := strings.Cut(host, "."); {
	case (label == "api" || label == "uploads") && (domain == "github.com" || strings.HasSuffix(domain, ".ghe.com")):
		return segments, true
	case ownHosts[host]:
		return nil, false
	}
	// An endpoint may be a company's gateway to the API. No account can have these names.
	_, ok = call.Route("repos|repositories|graphql|orgs|user|gists").Cut(segments)
	return segments, ok
}

func contentHost(host string) bool { return strings.HasSuffix(host, ".githubusercontent.com") }

// repository spells a scope as the git service does.
func repository(owner, name string) string {
	return strings.TrimSuffix(strings.ToLower(owner+"/"+name), ".git")
}
