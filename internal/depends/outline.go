package depends

import (
	"errors"
	"fmt"
	"strings"

	"drawbar/internal/lazy"
)

// Yarn's and pnpm's lockfiles are read by line. Programs write them in one
// layout, Yarn 1's is not YAML, and a YAML tree of one costs 50 times its size.

// outline is a line of such a file, split at its first colon or space outside quotes.
type outline struct {
	indent     int
	key, value string
}

func readOutline(text []byte, each func(outline)) error {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' || content == "---" {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " "))
		key, value, _ := strings.Cut(content, " ")
		if whole, opens := strings.CutSuffix(strings.TrimSuffix(content, " {}"), ":"); opens {
			key, value = whole, ""
		} else if indent == 0 && !strings.HasSuffix(key, ":") && key != "?" { // "?" starts a long key in YAML
			return fmt.Errorf("not a lockfile's entry at line %d", number)
		}
		each(outline{indent, unquote(strings.TrimSuffix(key, ":")), unquote(value)})
	}
	return nil
}

func unquote(text string) string { return strings.Trim(text, `"' `) }

// yarnLock reads Yarn 1's entries by their first range, and later ones by their resolution.
func yarnLock(text []byte) (found []dependency, err error) {
	var entry dependency
	berry := false
	err = readOutline(text, func(line outline) {
		switch {
		case line.indent == 0:
			berry = berry || line.key == "__metadata"
			first, _, _ := strings.Cut(line.key, ",")
			entry = npmSpec(cutSpec(unquote(first)))
		case line.indent == 2 && line.key == "version" && !berry:
			found = append(found, dependency{name: entry.name, version: exact(line.value)})
		case line.indent == 2 && line.key == "resolved" && len(found) > 0:
			found[len(found)-1].source = line.value
		case line.indent == 2 && line.key == "resolution":
			locator, _, _ := strings.Cut(line.value, "::")
			found = append(found, npmSpec(cutSpec(locator)))
		}
	})
	return found, err
}

// pnpmLock reads the keys of packages: /name/1.0.0_peers up to version 5, /name@1.0.0(peers) in 6, name@1.0.0 in 9.
func pnpmLock(text []byte) (found []dependency, err error) {
	var section, version string
	err = readOutline(text, func(line outline) {
		switch {
		case line.indent == 0:
			if section = line.key; section == "lockfileVersion" {
				version = line.value
			}
		case line.indent == 2 && section == "packages":
			if parts := pnpmKey().FindStringSubmatch(line.key); parts != nil {
				found = append(found, dependency{name: parts[1], version: exact(parts[2])})
			} else {
				found = append(found, dependency{})
			}
		case line.indent == 4 && section == "packages" && line.key == "resolution" && len(found) > 0:
			if _, address, ok := strings.Cut(line.value, "tarball: "); ok {
				found[len(found)-1].source = unquote(strings.TrimSuffix(address, "}"))
			}
		}
	})
	if err == nil && version == "" {
		err = errors.New("it has no lockfileVersion")
	}
	return found, err
}

var pnpmKey = lazy.Regexp(`^/?((?:@[^/@]+/)?[^/@:]+)[/@]([0-9]+\.[0-9]+\.[0-9][^_(/]*)(?:$|[_(])`)
