package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// A reader checks a value and converts it.
type reader[T any] func(*value) (T, error)

// into makes a reader store its result.
func into[T any](target *T, read reader[T]) func(*value) error {
	return func(v *value) (err error) {
		*target, err = read(v)
		return err
	}
}

// want reports a value of the wrong type. It does not repeat text, which may be a secret.
func (v *value) want(what string) *problem {
	found := v.text
	switch v.kind {
	case unstable.String:
		found = "text in quotes"
	case unstable.Array:
		found = "a list"
	case unstable.Table:
		found = "a table"
	}
	return v.problem("expected %s, found %s", what, found)
}

func text(v *value, what string) (string, error) {
	if v.kind != unstable.String {
		return "", v.want(what)
	}
	return v.text, nil
}

func anyText(v *value) (string, error) { return text(v, "text in quotes") }

func boolean(v *value) (bool, error) {
	if v.kind != unstable.Bool {
		return false, v.want("true or false")
	}
	return v.text == "true", nil
}

// oneOf reads a choice, in any letter case.
func oneOf[T ~string](choices ...T) reader[T] {
	return func(v *value) (T, error) {
		for _, choice := range choices {
			if v.kind == unstable.String && strings.EqualFold(strings.TrimSpace(v.text), string(choice)) {
				return choice, nil
			}
		}
		quoted := make([]string, len(choices))
		for i, choice := range choices {
			quoted[i] = quote(string(choice))
		}
		all := strings.Join(quoted[:len(quoted)-1], ", ") + " or " + quoted[len(quoted)-1]
		if v.kind != unstable.String {
			return "", v.want(all)
		}
		// In ASCII, so that a dash from a word processor shows as one.
		p := v.problem("expected %s, found %s", all, strconv.QuoteToASCII(plain.Clip(v.text, 40)))
		if choice, distance := nearest(v.text, choices); distance <= len(choice)/3 {
			p = p.withHint("did you mean %q?", choice)
		}
		return "", p
	}
}

// listOf reads a list, and drops repeats.
func listOf[T comparable](read reader[T]) reader[[]T] {
	return func(v *value) ([]T, error) {
		if v.kind != unstable.Array {
			return nil, v.want("a list").withHint("a list goes in square brackets, even a list of one")
		}
		var list []T
		seen := map[T]bool{}
		for _, item := range v.items {
			element, err := read(item)
			if err != nil {
				return nil, err
			}
			if !seen[element] {
				seen[element], list = true, append(list, element)
			}
		}
		return slices.Clip(list), nil
	}
}

// expression repeats no part of the value in its errors, as it may spell out a secret.
func expression(v *value) (*regexp.Regexp, error) {
	const hint = `write it in single quotes, as in 'ACME-\d{6}'; the syntax is RE2's, with no look-around`
	written, err := text(v, "a regular expression in quotes")
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(written)
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, v.problem("not a regular expression: %s", cause.Code).withHint(hint)
	}
	switch {
	case err != nil:
		return nil, v.problem("not a regular expression").withHint(hint)
	case strings.Contains(written, "\b"):
		return nil, v.problem(`in double quotes, \b is a backspace and no word boundary`).withHint(hint)
	case compiled.MatchString(""):
		return nil, v.problem("the expression matches empty text, and so matches everywhere")
	}
	return compiled, nil
}

func port(v *value) (uint16, error) {
	n, err := strconv.ParseInt(v.text, 0, 32)
	if v.kind != unstable.Integer || err != nil || n < 1 || n > 65535 {
		return 0, v.want("a port number from 1 to 65535")
	}
	return uint16(n), nil
}

func host(v *value) (flow.HostPattern, error) {
	written, err := text(v, `a host, such as "api.example.com"`)
	if err != nil {
		return flow.HostPattern{}, err
	}
	return hostIn(v, written)
}

func hostIn(v *value, written string) (flow.HostPattern, error) {
	if strings.Contains(written, "@") {
		return flow.HostPattern{}, v.problem(`a host is written "host" or "host:port", with no user or password`)
	}
	// These would pass for letters of an international name.
	if at := strings.IndexAny(written, curlyQuotes+"‐‑‒–—−"); at >= 0 {
		mark, _ := utf8.DecodeRuneInString(written[at:])
		return flow.HostPattern{}, v.problem("%s has %s", quote(written), character(mark)).withHint(retype)
	}
	pattern, err := flow.ParseHostPattern(written)
	if err != nil {
		return flow.HostPattern{}, v.problem("%v", err)
	}
	return pattern, nil
}

func hosts(v *value) (flow.Hosts, error) { return listOf(host)(v) }

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

func variable(v *value) (string, error) {
	const what = `the name of an environment variable, such as "ACME_TOKEN"`
	name, err := text(v, what)
	if err == nil && !variableName().MatchString(name) {
		// What was written instead may be the secret itself.
		return "", v.problem("expected %s", what).withHint("a name has only letters, digits and underscores: no $, wildcard or value")
	}
	return name, err
}

func (l *loader) path(v *value) (string, error) {
	written, err := text(v, "a path in quotes")
	if err != nil {
		return "", err
	}
	return l.pathIn(v, written)
}

func (l *loader) pathIn(v *value, written string) (string, error) {
	switch {
	case written == "" || strings.ContainsFunc(written, func(r rune) bool { return r < ' ' }):
		return "", v.problem("%s is not a path", quote(written))
	case strings.HasPrefix(written, "$") || strings.Contains(written, "${"):
		return "", v.problem("variables are not expanded in %s", quote(written)).withHint(`write the path out; "~" stands for your home`)
	case strings.Contains(written, "*"):
		return "", v.problem("wildcards are not expanded in %s", quote(written)).withHint("a folder covers everything below it")
	}
	path, err := expandHome(written, l.home)
	if err != nil {
		return "", v.problem("%v", err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.dir, path)
	}
	stray := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(curlyQuotes, r) }
	if strings.TrimFunc(written, stray) != written && absent(path) {
		return "", v.problem("%s starts or ends with a space or a curly quote, and there is no such path", quote(written))
	}
	return filepath.Clean(path), nil
}
