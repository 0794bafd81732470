package docker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/flow"
)

// LoggedIn returns the registries named in a Docker config.json or a containers
// auth.json, each with its port. Docker Hub is left out: [Service] knows its hosts.
// Names that are no host are reported in the error, and the rest are still
// returned. Neither result holds a credential.
func LoggedIn(config []byte) ([]flow.HostPattern, error) {
	config, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), config)
	var file struct{ Auths, CredHelpers map[string]json.RawMessage } // keys in any case, as Docker reads them
	if err == nil && len(bytes.TrimSpace(config)) > 0 {
		err = json.Unmarshal(config, &file)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The library's message quotes the offending character, which may be a password's.
		line := 1 + bytes.Count(config[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("read the registry logins: the JSON is malformed on line %d", line)
	}
	if err != nil {
		return nil, fmt.Errorf("read the registry logins: %w", err)
	}

	var hosts []flow.HostPattern
	var faults []error
	seen := map[flow.HostPattern]bool{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(file.Auths)), slices.Sorted(maps.Keys(file.CredHelpers))) {
		target, err := registryNamed(name)
		if err != nil {
			faults = append(faults, fmt.Errorf("read the registry logins: %w", err))
		} else if host := flow.Exactly(target); hostKind(host.Host) == otherHost && !seen[host] {
			hosts, seen[host] = append(hosts, host), true
		}
	}
	return hosts, errors.Join(faults...)
}

// registryNamed reads "host", "host:port/namespace" or a URL.
func registryNamed(name string) (flow.Target, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	rest, plain := strings.CutPrefix(strings.TrimPrefix(name, "https://"), "http://")
	rest = rest[strings.LastIndexByte(rest, '@')+1:] // first, since a password may hold a slash
	authority, _, _ := strings.Cut(rest, "/")
	return flow.ParseTarget(authority, !plain)
}
