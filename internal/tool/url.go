package tool

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

var (
	urlStart = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// Parsers disagree on spaces and backslashes, and a comma before a scheme starts a second URL.
	oddURL = lazy.Regexp(`[\\\pZ\pC]|[,;][^,;/]*//`)
)

// A urlPattern matches the scheme, the user, the host by whole labels, the port and the path.
type urlPattern struct {
	scheme, user string
	host         flow.HostPattern // with a port, if the scheme has one
	anyHost      bool
	path, query  *regexp.Regexp // nil admits any
}

func parseURLPattern(text string) (pattern, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, hasQuery := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	p := urlPattern{scheme: strings.ToLower(scheme)}
	if user, host, ok := strings.Cut(authority, "@"); ok {
		if p.user, authority = user, host; strings.Contains(user, ":") {
			return nil, errors.New("a URL pattern may hold no password")
		}
	}
	var err error
	if p.anyHost = authority == "*"; !p.anyHost && (authority != "" || p.scheme != "file") {
		if p.host, err = flow.ParseHostPattern(authority); err != nil {
			return nil, fmt.Errorf("in a URL pattern, %w", err)
		}
		p.host.Port = cmp.Or(p.host.Port, usualPorts[p.scheme])
	}
	if p.path, err = regexp.Compile("^" + urlPathSource("/"+path) + "$"); err != nil {
		return nil, fmt.Errorf("the pattern %.40q is too long, or not UTF-8", text)
	}
	// One page is named with its query, which could otherwise carry anything.
	if hasQuery || path != "" && !strings.HasSuffix(path, "*") && !strings.HasSuffix(path, "/") {
		if p.query, err = regexp.Compile("^" + globSource(query, `[^&;]*`, `.*`) + "$"); err != nil {
			return nil, fmt.Errorf("the pattern %.40q is too long, or not UTF-8", text)
		}
	}
	return p, nil
}

// urlPathSource lets wildcards cover commas, which are common in a URL's path.
func urlPathSource(path string) string {
	return strings.NewReplacer(inName, `[^/]*`, inPath, `.*`).Replace(pathSource(path))
}

var usualPorts = map[string]uint16{"http": 80, "https": 443, "ws": 80, "wss": 443, "ssh": 22}

func (p urlPattern) match(s scalar) bool {
	u, err := url.Parse(s.text)
	if err != nil || !urlStart().MatchString(s.text) || oddURL().MatchString(s.text) || u.Scheme != p.scheme || u.User.String() != p.user {
		return false
	}
	path := cmp.Or(u.RawPath, u.EscapedPath(), "/")
	return p.matchHost(u) && !climbs().MatchString(path) && p.path.MatchString(path) && (p.query == nil || p.query.MatchString(u.RawQuery))
}

func (p urlPattern) matchHost(u *url.URL) bool {
	if p.host.Host == "" && !p.anyHost {
		return u.Host == ""
	}
	// Clients map look-alike letters to ASCII in different ways.
	target, err := flow.ParseTarget(u.Host, true)
	if err != nil || strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	if u.Port() == "" {
		target.Port = usualPorts[p.scheme]
	}
	return p.anyHost || p.host.Matches(target)
}
