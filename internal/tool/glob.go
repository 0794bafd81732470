package tool

import (
	"fmt"
	"regexp"
	"strings"

	"drawbar/internal/lazy"
)

// What wildcards stand for. None but "**" in prose covers a line break, or what would start a
// second item of a list or a second command.
const (
	stops    = `\p{Cc}\p{Cf}\p{Zl}\p{Zp},;|&<>\\` + "`"
	inWord   = `[\pL\pM\pN_.+=-]*`
	inName   = `[^/` + stops + `]*`
	inPath   = `[^` + stops + `]*`
	inPhrase = `[^$()` + stops + `]*`
	inProse  = `(?s:.*)`
)

// A glob is a word, a path or a phrase with wildcards.
type glob struct {
	*regexp.Regexp
	path     bool
	relative bool // a wildcard may not stand for the root or the home folder
	prose    bool
}

func parseGlob(text string) (pattern, error) {
	var g glob
	var source string
	switch first, _, phrase := strings.Cut(text, " "); {
	case strings.Contains(first, "/") && (!phrase || strings.IndexAny(text, "/~") == 0):
		g.path, g.relative = true, strings.IndexAny(text, "/~") != 0
		source = pathSource(tidy(text))
	case phrase:
		source = globSource(text, inPhrase, inProse)
	default:
		source = globSource(text, inWord, inProse)
	}
	g.prose = !g.path && strings.Contains(text, "**")
	var err error
	if g.Regexp, err = regexp.Compile("^" + source + "$"); err != nil {
		return nil, fmt.Errorf("the pattern %.40q is too long, or not UTF-8", text)
	}
	return g, nil
}

func (g glob) match(s scalar) bool {
	if g.prose {
		return g.MatchString(s.text)
	}
	if g.path {
		if s.text = tidy(s.text); strings.Contains(s.text, "$(") || g.relative && strings.IndexAny(s.text, "/~$") == 0 {
			return false
		}
	}
	return !climbs().MatchString(s.text) && g.MatchString(s.text)
}

// climbs finds a ".." segment, also percent-encoded. Where it leads depends on links, so it is never resolved.
var climbs = lazy.Regexp(`(?i)(?:^|[/\\ ="']|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:$|[/\\ ;"'%])`)

// tidy drops the "." and empty segments of a path.
func tidy(path string) string {
	return strings.TrimPrefix(idleSegments().ReplaceAllString(path, "/"), "./")
}

var idleSegments = lazy.Regexp(`/(?:\.?/)+`)

// pathSource returns the expression for a path, in which a final "/" or "/*" is all that lies below.
func pathSource(path string) string {
	if folder := strings.TrimRight(path, "*"); strings.HasSuffix(folder, "/") {
		return pathSource(strings.TrimRight(folder, "/")) + "(?:/" + inPath + ")?"
	}
	parts := strings.Split(path, "**/")
	for i, part := range parts {
		parts[i] = globSource(part, inName, inPath)
	}
	return strings.Join(parts, "(?:"+inPath+"/)?")
}

// globSource returns the expression for text, given what "*" and "**" stand for.
func globSource(text, one, two string) string {
	return strings.NewReplacer(`\*\*`, two, `\*`, one).Replace(regexp.QuoteMeta(text))
}
