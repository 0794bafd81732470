package defuse

import (
	"html"
	"strings"

	"drawbar/internal/flow"
)

// showable reports whether a client may load url with no click.
func (f *filter) showable(url string) bool {
	_, remote := resolve(url)
	return !remote || f.allowed(url)
}

// followable reports whether url may stay a link.
func (f *filter) followable(url string) bool {
	resolved, remote := resolve(url)
	switch {
	case !remote, f.allowed(url), f.Seen != nil && f.Seen(resolved):
		return true
	case strings.HasPrefix(strings.ToLower(resolved), "javascript:"), f.Carries != nil && f.Carries(resolved):
		return false
	}
	return !looksLoaded(resolved)
}

// hidesInTail reports whether private data follows a bare URL so closely that a renderer may link both.
func (f *filter) hidesInTail(url, tail string) bool {
	tail = trimURL(strings.TrimPrefix(tail, "]("+url))
	return tail != "" && f.Carries != nil && !f.allowed(url) && (f.Carries(tail) || f.Carries(url+tail) && !f.Carries(url))
}

// allowed takes only a host that is plainly spelt, so that no parser can find another one in url.
func (f *filter) allowed(url string) bool {
	scheme, rest, ok := strings.Cut(url, "//")
	scheme = strings.ToLower(scheme)
	if f.Allowed == nil || !ok || scheme != "" && scheme != "http:" && scheme != "https:" {
		return false
	}
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		rest = rest[:i]
	}
	if strings.ContainsFunc(rest, func(r rune) bool { return !isAlnum(int(r)) && !strings.ContainsRune(".-_:[]", r) }) {
		return false
	}
	target, err := flow.ParseTarget(rest, scheme != "http:")
	return err == nil && f.Allowed(target)
}

// resolve undoes Markdown's and HTML's escapes, and reports whether the URL leaves the machine at
// any stage of that: renderers differ in which they undo, and how often.
func resolve(url string) (resolved string, remote bool) {
	remote = isRemote(url)
	for i := 0; i < 2 && strings.ContainsAny(url, `&\`); i++ {
		remote = remote || isRemote(html.UnescapeString(url))
		url = unescape(url)
		remote = remote || isRemote(url)
	}
	return url, remote
}

// unescape leaves an ampersand with no semicolon after it, as in "?a=1&copy=2".
func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && text[i+1] > ' ' && text[i+1] < 0x7f && !isAlnum(int(text[i+1])):
			i++
			out.WriteByte(text[i])
		case c == '&':
			last := i + 1
			for last < len(text) && (isAlnum(int(text[last])) || text[last] == '#') {
				last++
			}
			if last < len(text) && text[last] == ';' {
				out.WriteString(html.UnescapeString(text[i : last+1]))
				i = last
				continue
			}
			fallthrough
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// isRemote reads the start of a URL as https://url.spec.whatwg.org/ does: tabs and line breaks
// do not count, a backslash is a slash, and the web's schemes need no slashes at all.
func isRemote(url string) bool {
	url = strings.Map(func(r rune) rune {
		switch r {
		case '\t', '\r', '\n':
			return -1
		case '\\':
			return '/'
		}
		return r
	}, strings.TrimLeftFunc(url, isSpace))
	scheme, rest, _ := strings.Cut(url, ":")
	switch strings.ToLower(scheme) {
	case "http", "https", "ftp", "ws", "wss", "smb", "mailto", "javascript":
		return rest != ""
	case "file": // with a host it is a network share
		return strings.HasPrefix(rest, "//") && (!strings.HasPrefix(rest, "///") || strings.HasPrefix(rest, "////"))
	}
	return strings.HasPrefix(url, "//") && strings.Trim(url, "/") != ""
}
