// Package aws keeps the user's AWS log-ins on the host. Each profile gets decoy keys; a request
// that they signed is checked, and signed again with the real ones as it leaves.
// Start with [Find].
package aws

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/login"
	"drawbar/internal/vault"
)

// settings is what the user's variables and files say.
type settings struct {
	host                        login.Host
	configFile, credentialsFile string
	profiles                    map[string]section
	services                    map[string]section // the [services NAME] sections, which name endpoints
	// The profiles that have keys in the credentials file.
	inCredentials map[string]bool
	claudeRegion  string
}

// A profile is one way to log in. The one that variables describe has no name.
type profile struct {
	name      string
	values    section
	source    string
	endpoints []flow.Target
}

// Find returns a log-in for the keys in the environment, one for each profile, and one for a Bedrock API key.
func Find(h login.Host) []login.Login {
	s, problems := readSettings(h)
	var logins []login.Login
	for _, problem := range problems {
		logins = append(logins, login.Login{Name: "aws", Problem: problem.Error()})
	}
	shared := &supplier{settings: s}
	for _, p := range s.loggedIn() {
		hosts := flow.Hosts{{Host: "amazonaws.com", Wildcard: true}} // as listed; the keeper is stricter
		for _, endpoint := range p.endpoints {
			hosts = append(hosts, flow.Exactly(endpoint))
		}
		logins = append(logins, login.Login{
			Name: p.label(), Source: p.source, Hosts: hosts, Providers: s.bedrockHosts("bedrock-runtime", s.profiles[cmp.Or(p.name, s.current())]),
			Start: func(v *vault.Vault) (login.Supply, error) { return shared.start(v, p), nil },
		})
	}
	return append(logins, s.bedrockKey()...)
}

func readSettings(h login.Host) (s *settings, problems []error) {
	s = &settings{
		host: h, claudeRegion: claudeRegion(h),
		profiles: map[string]section{}, services: map[string]section{}, inCredentials: map[string]bool{},
	}
	read := func(variable, name string) (string, map[string]section) {
		path := h.Getenv(variable)
		if rest, ok := strings.CutPrefix(path, "~/"); ok || path == "" {
			path = h.Dir("", cmp.Or(rest, filepath.Join(".aws", name)))
		}
		if h.InProject(path) {
			problems = append(problems, fmt.Errorf("%q is ignored: it is in the project, where the agent could edit it", path))
			return "", nil
		}
		sections, err := readSections(path)
		if err != nil {
			problems = append(problems, err)
			return "", nil
		}
		return path, sections
	}
	var config, credentials map[string]section
	s.configFile, config = read("AWS_CONFIG_FILE", "config")
	s.credentialsFile, credentials = read("AWS_SHARED_CREDENTIALS_FILE", "credentials")

	for _, heading := range slices.Sorted(maps.Keys(config)) { // so that [profile default] wins over [default]
		if name, ok := strings.CutPrefix(heading, "profile "); ok || heading == "default" {
			s.profiles[name] = config[heading]
		} else if name, ok := strings.CutPrefix(heading, "services "); ok {
			s.services[name] = config[heading]
		}
	}
	for name, values := range credentials {
		if s.profiles[name] == nil {
			s.profiles[name] = section{}
		}
		maps.Copy(s.profiles[name], values)
		s.inCredentials[name] = values[keyID] != ""
	}
	return s, problems
}

// The keys of a profile that holds its own credentials.
const (
	keyID     = "aws_access_key_id"
	keySecret = "aws_secret_access_key" //nolint:gosec // a name
	keyToken  = "aws_session_token"     //nolint:gosec // a name
)

var waysToLogIn = []string{keyID, "role_arn", "sso_session", "sso_start_url", "login_session", "credential_process"}

func (s *settings) loggedIn() (found []profile) {
	env := s.host.Getenv
	add := func(name, source string, values section) {
		found = append(found, profile{name, values, source, s.endpointsOf(cmp.Or(name, s.current()))})
	}
	if env("AWS_ACCESS_KEY_ID") != "" && env("AWS_SECRET_ACCESS_KEY") != "" {
		add("", "AWS_ACCESS_KEY_ID", section{keyID: env("AWS_ACCESS_KEY_ID"), keySecret: env("AWS_SECRET_ACCESS_KEY"), keyToken: env("AWS_SESSION_TOKEN")})
	} else if env("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		add("", "AWS_WEB_IDENTITY_TOKEN_FILE", nil)
	}
	if s.profiles["default"] == nil && s.machineRole() != "" {
		add("default", s.machineRole(), nil)
	}
	for _, name := range slices.Sorted(maps.Keys(s.profiles)) {
		values := s.profiles[name]
		switch {
		case s.inCredentials[name]:
			add(name, s.credentialsFile, values)
		case slices.ContainsFunc(waysToLogIn, func(key string) bool { return values[key] != "" }):
			add(name, cmp.Or(s.configFile, s.credentialsFile), values)
		case s.machineRole() != "":
			add(name, s.machineRole(), values)
		}
	}
	return found
}

// current returns the profile that a command uses unless it names another.
func (s *settings) current() string {
	return cmp.Or(s.host.Getenv("AWS_PROFILE"), s.host.Getenv("AWS_DEFAULT_PROFILE"), "default")
}

// machineRole names the role that the chain ends with, if any. An instance's must be asked
// for: only a request could tell whether there is one.
func (s *settings) machineRole() string {
	switch env := s.host.Getenv; {
	case env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "" || env("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return "the container's role"
	case strings.EqualFold(env("AWS_EC2_METADATA_DISABLED"), "false"):
		return "the instance's role"
	}
	return ""
}

func (s *settings) endpointsOf(name string) (endpoints []flow.Target) {
	add := func(address string) {
		if u, err := url.Parse(address); err == nil {
			if target, err := flow.TargetOf(u); err == nil && !slices.Contains(endpoints, target) {
				endpoints = append(endpoints, target)
			}
		}
	}
	for _, variable := range s.host.Env {
		if name, value, _ := strings.Cut(variable, "="); namesEndpoint(name) {
			add(value)
		}
	}
	for _, values := range []section{s.profiles[name], s.services[s.profiles[name]["services"]]} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if strings.HasSuffix(key, "endpoint_url") {
				add(values[key])
			}
		}
	}
	return endpoints
}

func namesEndpoint(variable string) bool {
	return strings.HasPrefix(variable, "AWS_ENDPOINT_URL") || variable == "ANTHROPIC_BEDROCK_BASE_URL"
}

// label is what `doctor`, the settings and messages call the log-in.
func (p profile) label() string {
	if p.name == "" {
		return "AWS_ACCESS_KEY_ID"
	}
	return "aws " + p.name
}
