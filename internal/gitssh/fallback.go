package gitssh

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// Fallbacks holds servers that have the same repositories over HTTPS, each with the headers that log in there.
type Fallbacks map[flow.Target]http.Header

// TakeRewrites edits the settings that env gives git. Those that send a server's SSH remotes over HTTPS
// stay only if hasToken. Without a token the user may well have a key, so such a server becomes a fallback.
func TakeRewrites(env []string, hasToken func(flow.Target) bool) (edited []string, fallbacks Fallbacks) {
	variables := map[string]string{}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); gitSetting().MatchString(name) {
			variables[name] = value
		} else {
			edited = append(edited, variable)
		}
	}
	fallbacks, headers, kept := Fallbacks{}, Fallbacks{}, 0
	for n := 0; variables[fmt.Sprint("GIT_CONFIG_KEY_", n)] != ""; n++ {
		key, value := variables[fmt.Sprint("GIT_CONFIG_KEY_", n)], variables[fmt.Sprint("GIT_CONFIG_VALUE_", n)]
		if server, ok := serverIn(key, "url.", ".insteadOf"); ok && !hasToken(server) {
			fallbacks[server] = http.Header{}
			continue
		}
		if server, ok := serverIn(key, "http.", ".extraHeader"); ok {
			name, value, _ := strings.Cut(value, ": ")
			headers[server] = http.Header{name: {value}}
		}
		edited = append(edited, fmt.Sprint("GIT_CONFIG_KEY_", kept, "=", key), fmt.Sprint("GIT_CONFIG_VALUE_", kept, "=", value))
		kept++
	}
	for server, header := range headers {
		if fallbacks[server] != nil {
			fallbacks[server] = header
		}
	}
	return append(edited, fmt.Sprint("GIT_CONFIG_COUNT=", kept)), fallbacks
}

var gitSetting = lazy.Regexp(`^GIT_CONFIG_(COUNT|(KEY|VALUE)_\d+)$`)

func serverIn(key, section, name string) (flow.Target, bool) {
	if !strings.HasPrefix(key, section) || !strings.HasSuffix(key, name) {
		return flow.Target{}, false
	}
	u, err := url.Parse(strings.TrimSuffix(strings.TrimPrefix(key, section), name))
	if err != nil {
		return flow.Target{}, false
	}
	target, err := flow.TargetOf(u)
	return target, err == nil
}
