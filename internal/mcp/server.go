package mcp

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm"
)

// A Server is who is at the far end. None of it comes from what the server says of itself.
type Server struct {
	Name  string `json:"name"`  // in the settings
	Place string `json:"place"` // its program, package or URL, which outlasts a change of version or arguments
	// Variant tells apart those of one name and place: it is a digest of the whole command, or of the query.
	Variant string `json:"variant"`
}

// ToolName returns what the settings call one of the server's tools or methods.
func (s Server) ToolName(name string) string { return "mcp__" + s.Name + "__" + name }

// Two marks in a row would let a name pass for another's with a tool's after it.
var (
	validName = lazy.Regexp(`^[A-Za-z0-9]+([_.-][A-Za-z0-9]+)*$`)
	notInName = lazy.Regexp(`[^A-Za-z0-9]+`)
)

const maxServerName, maxPlace = 64, 4096

// Check reports a stdio server that cannot be told from others.
func (s Server) Check() error {
	if !validName().MatchString(s.Name) || len(s.Name) > maxServerName {
		return fmt.Errorf("%.80q cannot name a server: use up to %d letters and digits, with single marks (- _ .) between them", s.Name, maxServerName)
	}
	if len(s.Place)+len(s.Variant) > maxPlace {
		return fmt.Errorf("the server's program has a name of over %d bytes", maxPlace)
	}
	return nil
}

var (
	launcher = lazy.Regexp(`^(npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|uvx?|pipx|python[\d.]*|ruby|java|dotnet|go|docker|podman|env|(ba)?sh)$`)
	// launcherWords stand between a launcher and what it launches. A value follows each of launcherFlags.
	launcherWords = []string{"run", "exec", "dlx", "x", "tool"}
	launcherFlags = strings.Fields("-e --env --env-file -v --volume --mount --name --network -w -u -p --python --with --directory --project -r --require --import")
	version       = lazy.Regexp(`(.)(@|==|:)[^/]*$`)
	scriptEnding  = lazy.Regexp(`\.([cm]?[jt]s|py|rb|sh|jar|dll|exe)$`)
	dullFolders   = strings.Fields("index main __main__ server cli dist build out src bin lib .")
)

// Launched returns the server that a command starts. Its name, unless one is given,
// is that of the program or package as the user wrote it.
func Launched(name string, command []string) Server {
	place := launchedBy(command)
	if name == "" {
		stem := scriptEnding().ReplaceAllString(place, "")
		for slices.Contains(dullFolders, path.Base(stem)) && strings.Contains(stem, "/") {
			stem = path.Dir(stem)
		}
		if !strings.HasPrefix(stem, "@") { // anyone may publish any name in a scope of their own
			stem = path.Base(stem)
		}
		name = notInName().ReplaceAllString(stem, "-")
		name = cmp.Or(strings.Trim(name[:min(len(name), maxServerName)], "-"), "server")
	}
	return Server{Name: name, Place: place, Variant: flow.DigestOf(strings.Join(command, "\x00")).String()}
}

func launchedBy(command []string) string {
	for i := 0; i < len(command); i++ {
		switch word := command[i]; {
		case launcher().MatchString(path.Base(word)), i > 0 && slices.Contains(launcherWords, word):
		case slices.Contains(launcherFlags, word):
			i++
		case strings.HasPrefix(word, "-"), strings.Contains(word, "=") && !strings.Contains(word, "=="):
		case i > 0 && strings.ContainsAny(word, " \n") && !path.IsAbs(word): // a script, which may hold anything
			return command[0]
		default:
			return version().ReplaceAllString(word, "$1")
		}
	}
	return command[0]
}

// Reached returns the server at a request's URL. Its name is "@", the host, and any path but the usual.
// The settings take "-", "_" and "." for the same and ignore case, so those are spelt apart.
func Reached(r *flow.Request) Server {
	name, route := "@"+spell(r.Target.String(), ".:"), path.Clean("/"+r.URL.Path)
	if route != "/" && route != "/mcp" {
		name += spell(route, "/")
	}
	return Server{Name: name, Place: r.Target.Scheme() + "://" + r.Target.String() + r.URL.EscapedPath(), Variant: flow.DigestOf(r.URL.RawQuery).String()}
}

func spell(text, kept string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', strings.IndexByte(kept, c) >= 0:
			b.WriteByte(c)
		case c == '-':
			b.WriteByte('~')
		default:
			fmt.Fprintf(&b, "%%%02x", c)
		}
	}
	return b.String()
}

// SharesPlace reports whether a router may lead both servers' URLs to one handler.
func (s Server) SharesPlace(other Server) bool {
	return s.Place == other.Place || routed(s.Place) == routed(other.Place)
}

func routed(place string) string {
	u, err := url.Parse(place)
	if err != nil {
		return place
	}
	return u.Scheme + "://" + u.Host + llm.Route(&flow.Request{URL: u})
}
