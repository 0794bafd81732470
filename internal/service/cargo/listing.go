package cargo

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
)

const maxTemplate = 2048

var (
	entryKeys = []string{"name", "vers", "pubtime"}
	marker    = lazy.Regexp(`\{(crate|version|prefix|lowerprefix|sha256-checksum)\}`)
	markers   = map[string]string{
		"{crate}": `(?P<name>` + namePattern + `)`, "{version}": `(?P<version>` + versionPattern + `)`,
		"{prefix}": prefixPattern, "{lowerprefix}": prefixPattern, "{sha256-checksum}": `[0-9a-f]{64}`,
	}
)

const prefixPattern = `(?:[12]|3/[\w-]|[\w-]{2}/[\w-]{2})`

// Parse implements [registry.Format].
func (Format) Parse(route registry.Route, content []byte) (*registry.Listing, error) {
	if route.Kind == registry.Config {
		return parseConfig(content)
	}
	listing := new(registry.Listing)
	var lines []registry.Span
	at, number := 0, 0
	for line := range bytes.Lines(content) {
		span := registry.Span{Start: at, End: at + len(line)}
		if at, number = span.End, number+1; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(lines) == registry.MaxItems {
			return nil, registry.ErrTooMany
		}
		if err := readEntry(listing, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		lines = append(lines, span)
	}
	listing.Edit = func(veil registry.Veil) (edits []registry.Edit) {
		for i, line := range lines {
			if veil.Marks[i] == registry.Hidden {
				edits = append(edits, registry.Edit{Span: line})
			}
		}
		return edits
	}
	return listing, nil
}

func readEntry(listing *registry.Listing, line []byte) error {
	var release registry.Release
	j := registry.NewJSON(line)
	j.Fields(entryKeys, func(key string) {
		switch text := j.Text(); key {
		case "name":
			listing.Name = text
		case "vers":
			release.Version = text
		case "pubtime":
			release.Published = registry.ParseTime(text)
		}
	})
	if err := j.End(); err != nil {
		return err
	}
	if release.Version == "" {
		return errors.New("it names no version")
	}
	listing.Releases = append(listing.Releases, release)
	return nil
}

func parseConfig(content []byte) (*registry.Listing, error) {
	values, j := map[string]string{}, registry.NewJSON(content)
	j.Fields([]string{"dl", "api"}, func(key string) { values[key] = j.Text() })
	if err := j.End(); err != nil {
		return nil, err
	}
	if values["dl"] == "" || len(values["dl"]) > maxTemplate {
		return nil, errors.New(`it has no usable "dl"`)
	}
	listing := new(registry.Listing)
	listing.DownloadHost, listing.Downloads = downloads(values["dl"])
	if api, err := url.Parse(values["api"]); err == nil && api.Host != "" {
		listing.API = api.JoinPath("api/v1/crates")
	}
	return listing, nil
}

// downloads turns the template "dl" into what reads a crate's name and version from an address.
func downloads(template string) (target flow.Target, read func(*url.URL) *registry.Route) {
	if !marker().MatchString(template) {
		template += "/{crate}/{version}/download"
	}
	base, err := url.Parse(template)
	if err == nil {
		target, err = flow.TargetOf(base)
	}
	if err != nil {
		return target, nil
	}
	expression := regexp.QuoteMeta(pathAndQuery(base))
	for name, pattern := range markers {
		expression = strings.ReplaceAll(expression, regexp.QuoteMeta(name), pattern)
	}
	pattern, err := regexp.Compile("^" + expression + "$")
	if err != nil {
		return target, nil
	}
	return target, func(u *url.URL) *registry.Route {
		match := pattern.FindStringSubmatch(pathAndQuery(u))
		if at, _ := flow.TargetOf(u); match == nil || at != target {
			return nil
		}
		// A marker may stand twice. A server might go by either place, so they must agree.
		values := map[string]string{}
		for i, name := range pattern.SubexpNames() {
			if earlier, seen := values[name]; seen && earlier != match[i] {
				return &registry.Route{Kind: registry.Archive}
			}
			values[name] = match[i]
		}
		return &registry.Route{Kind: registry.Archive, Name: strings.ToLower(values["name"]), Version: values["version"]}
	}
}

func pathAndQuery(u *url.URL) string { return registry.Tidy(u.Path) + "?" + u.RawQuery }
