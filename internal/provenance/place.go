package provenance

import (
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"

	"drawbar/internal/flow"
)

const maxHost = 253

// On these hosts, and on any whose name starts with "github." or "gitlab.", a path starts with a repository.
var forges = setOf("www.github.com raw.githubusercontent.com codeload.github.com gist.github.com bitbucket.org codeberg.org")

// A place is a destination, taken apart. All but the path is in lower case.
type place struct {
	address    string
	host       string
	path       string // with no query, and no slash at either end
	repository string // owner/name
}

// parsePlace reads an address, a URL with or without its scheme, a git remote, a host or "owner/name".
func parsePlace(text string) (p place, ok bool) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "mailto:")
	_, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		rest = strings.TrimPrefix(text, "//")
	}
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		rest = rest[:i]
	}
	authority, path, hasPath := strings.Cut(rest, "/")
	if !isURL && hasPath && !strings.ContainsAny(authority, ".:@") {
		p.repository = repositoryOf(rest)
		return p, p.repository != "" && !strings.Contains(strings.TrimSuffix(path, "/"), "/")
	}
	at := strings.LastIndexByte(authority, '@')
	name, port := splitPort(authority[at+1:])
	if p.host, ok = hostOf(name); !ok {
		return place{}, false
	}
	if !isURL && strings.Trim(port, "0123456789") != "" { // git's host:path
		path = port + "/" + path
	} else if !isURL && !hasPath && at > 0 {
		p.address = strings.ToLower(authority[:at]) + "@" + p.host
	}
	p.path = strings.Trim(path, "/")
	switch {
	case p.host == "api.github.com" && strings.HasPrefix(p.path, "repos/"):
		p.repository = repositoryOf(p.path[len("repos/"):])
	case forges[p.host], strings.HasPrefix(p.host, "github."), strings.HasPrefix(p.host, "gitlab."):
		p.repository = repositoryOf(p.path)
	}
	return p, true
}

func splitPort(authority string) (name, port string) {
	if inside, ok := strings.CutPrefix(authority, "["); ok {
		name, port, _ = strings.Cut(inside, "]")
		return name, strings.TrimPrefix(port, ":")
	}
	if strings.Count(authority, ":") > 1 && isIP(authority) {
		return authority, ""
	}
	name, port, _ = strings.Cut(authority, ":")
	return name, port
}

// hostOf keeps a name that is no valid host, such as "$(id).example.com": its parents still tell.
func hostOf(name string) (string, bool) {
	name = name[max(0, len(name)-maxHost):]
	if strings.ContainsFunc(name, func(r rune) bool { return r > '~' || r == ':' }) {
		if host, err := flow.ParseHost(name); err == nil {
			return host, true
		}
	}
	name = strings.ToLower(strings.Trim(name, "."))
	return name, name != ""
}

func isIP(name string) bool {
	if name == "" || !isDigit(name[0]) && !strings.Contains(name, ":") {
		return false
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

func repositoryOf(path string) string {
	owner, rest, _ := strings.Cut(path, "/")
	name, _, _ := strings.Cut(rest, "/")
	if owner == "" || name == "" {
		return ""
	}
	return strings.ToLower(owner + "/" + strings.TrimSuffix(name, ".git"))
}

func (p place) page() key { return page.of(p.host + "/" + strings.TrimSuffix(p.path, ".git")) }

// names returns what p may have been called, the most exact first. Everybody's mail and repositories
// share a few hosts, so there the host says nothing.
func (p place) names() (keys []key) {
	switch {
	case p.address != "":
		return []key{address.of(p.address)}
	case p.repository != "":
		return []key{repository.of(p.repository)}
	case p.path != "":
		keys = append(keys, p.page())
	}
	keys = append(keys, host.of(p.host))
	domain, err := publicsuffix.EffectiveTLDPlusOne(p.host)
	for name := p.host; err == nil && len(name) > len(domain) && !isIP(p.host); {
		_, name, _ = strings.Cut(name, ".")
		keys = append(keys, host.of(name))
	}
	return keys
}

// urlKey leaves out only what a server cannot tell apart: the case of the scheme and host, and a lone slash.
func urlKey(url string) key {
	scheme, rest, _ := strings.Cut(url, "://")
	i := strings.IndexAny(rest, "/?#")
	if i < 0 {
		i = len(rest)
	}
	at := strings.LastIndexByte(rest[:i], '@') + 1
	return exactURL.of(strings.ToLower(scheme) + "://" + rest[:at] + strings.ToLower(rest[at:i]) + "/" + strings.TrimPrefix(rest[i:], "/"))
}
