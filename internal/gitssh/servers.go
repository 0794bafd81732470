package gitssh

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

const (
	sshPort    = 22
	httpsPort  = 443
	maxRemotes = 32
)

// publicForges has the SSH servers of each, with those for networks that let only port 443 out.
var publicForges = map[string]string{
	"github.com:22": "github.com", "ssh.github.com:443": "github.com", "ssh.github.com:22": "github.com",
	"gist.github.com:22": "gist.github.com",
	"gitlab.com:22":      "gitlab.com", "altssh.gitlab.com:443": "gitlab.com",
	"bitbucket.org:22": "bitbucket.org", "altssh.bitbucket.org:443": "bitbucket.org",
}

var forgeServices = []string{"git", "github", "gitlab", "bitbucket"}

// judgedAs returns the target that the gate sees for an SSH server. That of a forge
// is its web address, so that one mode and one grant hold for both ways to it.
func judgedAs(address flow.Target, rules *policy.Rules) flow.Target {
	if forge, ok := publicForges[address.Addr()]; ok {
		return flow.Target{Host: forge, Port: httpsPort, TLS: true}
	}
	address.TLS = true
	if _, named := rules.Endpoint(address); named || address.Loopback() { // whose ports are unrelated servers
		return address
	}
	for _, endpoint := range rules.Endpoints {
		web := flow.Target{Host: address.Host, Port: cmp.Or(endpoint.Host.Port, httpsPort), TLS: true}
		if endpoint.Host.Matches(web) && slices.Contains(forgeServices, endpoint.Service) {
			return web
		}
	}
	return address
}

// Remotes returns the SSH servers among the project's remotes. A project that git cannot read has none.
func Remotes(h host.Host) (servers []Server) {
	listing, _ := h.Run(nil, "git", "-C", h.Project, "remote", "--verbose")
	for line := range strings.Lines(string(listing)) {
		_, remote, _ := strings.Cut(line, "\t")
		remote, _, _ = strings.Cut(remote, " ")
		if server, ok := serverOf(remote); ok && !slices.Contains(servers, server) && len(servers) < maxRemotes {
			servers = append(servers, server)
		}
	}
	return servers
}

// serverOf reads the two forms under "GIT URLS" in git-fetch(1).
func serverOf(remote string) (Server, bool) {
	destination, rest, found := strings.Cut(remote, ":")
	port := ""
	switch {
	case !found || strings.Contains(destination, "/"):
		return Server{}, false
	case strings.Contains(destination, "["):
		destination, _, _ = strings.Cut(remote, "]")
	case strings.HasPrefix(rest, ":"): // a remote helper's
		return Server{}, false
	case strings.HasPrefix(rest, "//"):
		u, err := url.Parse(remote)
		if err != nil || !slices.Contains([]string{"ssh", "git+ssh", "ssh+git"}, u.Scheme) {
			return Server{}, false
		}
		destination, port = u.Hostname(), u.Port()
	}
	_, server, err := parseDestination(destination, port)
	return server, err == nil
}
