package discover

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/service/docker"
	"drawbar/internal/vault"
)

// dockerConfig is Docker's config.json, or the auth.json of podman and skopeo.
type dockerConfig struct {
	Auths       map[string]dockerAuth `json:"auths"`
	CredsStore  string                `json:"credsStore,omitempty"`
	CredHelpers map[string]string     `json:"credHelpers,omitempty"`
}

type dockerAuth struct {
	Auth          string `json:"auth"`
	Username      string `json:"username,omitempty"`
	Password      string `json:"password,omitempty"`
	IdentityToken string `json:"identitytoken,omitempty"`
}

// A registryLogin is a key of "auths", and the name of its credential.
type registryLogin struct {
	key, credential string
	identityToken   bool
}

// findContainerRegistries finds the registries that docker, podman or skopeo is logged in to.
func (f *Found) findContainerRegistries(h Host) {
	for _, path := range []string{
		h.Getenv("REGISTRY_AUTH_FILE"),
		filepath.Join(h.Dir("DOCKER_CONFIG", ".docker"), "config.json"),
		filepath.Join(h.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json"),
		filepath.Join(h.Dir("XDG_CONFIG_HOME", ".config"), "containers", "auth.json"),
	} {
		if !filepath.IsAbs(path) {
			continue
		}
		var config dockerConfig
		f.loadLogins(h, path, func(data []byte, value any) error {
			registries, err := docker.LoggedIn(data)
			f.guard("docker", registries...)
			return cmp.Or(host.DecodeJSON(data, value), err)
		}, &config, "run `docker login`")
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(config.CredHelpers)), slices.Sorted(maps.Keys(config.Auths))) {
			f.addRegistry(h, path, config, key)
		}
	}
}

func (f *Found) addRegistry(h Host, path string, config dockerConfig, key string) {
	address := key
	if !strings.Contains(key, "://") {
		address = "https://" + key
	}
	registry, err := parseBase(address) // docker.LoggedIn reports a bad one
	// Docker's own session with its Hub is kept under these names.
	if err != nil || strings.Contains(key, "@") || strings.HasSuffix(key, "/access-token") || strings.HasSuffix(key, "/refresh-token") {
		return
	}
	name := registry.target.String()
	c := vault.Credential{Name: "docker " + name, Login: "run `docker login " + name + "`"}
	if address != key {
		c.Name += registry.path // podman may have a log-in for each namespace
	}
	bind(&c, registry.target)
	if hub := (flow.HostPattern{Host: "docker.io", Port: 443, Wildcard: true}); hub.Matches(registry.target) || name == hub.Host {
		c.Hosts = flow.Hosts{hub}
	} else if registry.target.Loopback() { // where clients fall back to plain HTTP
		c.Hosts, c.UnsafePlainHosts = flow.Hosts{flow.Exactly(registry.target)}, flow.Hosts{flow.Exactly(registry.target)}
	}

	source := path
	helper, named := config.CredHelpers[key]
	if !named {
		helper = config.CredsStore
	}
	auth := config.Auths[key]
	if helper != "" && (named || auth == dockerAuth{}) {
		auth = dockerAuth{}
		helper = "docker-credential-" + helper
		source, c.Fetch = "`"+helper+"`"+onFirstUse, optional(registryHelper(h, helper, key))
	} else if c.Secret, err = auth.secret(); err != nil {
		f.addBroken(c, source, err)
		return
	} else if c.Secret.Reveal() == "" {
		return
	}
	if f.add(c, source) {
		f.registries = append(f.registries, registryLogin{key, c.Name, auth.IdentityToken != ""})
	}
}

func (a dockerAuth) secret() (vault.Secret, error) {
	if a.IdentityToken != "" {
		return vault.NewSecret(a.IdentityToken), nil
	}
	if a.Auth != "" {
		pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(a.Auth), "="))
		var found bool
		if a.Username, a.Password, found = strings.Cut(string(pair), ":"); err != nil || !found {
			return vault.Secret{}, errors.New(`its "auth" is not USER:PASSWORD in base64`)
		}
	}
	// Google takes a whole key file as a password.
	if compact := new(bytes.Buffer); a.Username == "_json_key" && json.Compact(compact, []byte(a.Password)) == nil {
		a.Password = compact.String()
	}
	return vault.NewPassword(a.Username, strings.TrimRight(a.Password, "\r\n")), nil
}

// registryHelper speaks the protocol of docker-credential-helpers.
func registryHelper(h Host, program, key string) fetch {
	return func(ctx context.Context) (secret vault.Secret, expiry time.Time, err error) {
		output, err := h.Ask(ctx, host.Helper{Command: []string{program, "get"}, Input: key})
		if err != nil && !bytes.HasPrefix(output, []byte("credentials not found")) {
			return secret, expiry, err
		}
		var answer struct{ Username, Secret string }
		if err == nil && json.Unmarshal(output, &answer) != nil {
			return secret, expiry, fmt.Errorf("%s did not answer in JSON", program)
		}
		auth := dockerAuth{Username: answer.Username, Password: answer.Secret}
		if answer.Username == "<token>" {
			// The client has been told that it has a password. Azure takes an identity token as this user's.
			auth.Username = "00000000-0000-0000-0000-000000000000"
		}
		secret, err = auth.secret()
		return secret, expiry, err
	}
}

// dockerConfig returns a config.json of decoys, or nil.
func (f *Found) dockerConfig(v *vault.Vault) []byte {
	config := dockerConfig{Auths: map[string]dockerAuth{}}
	for _, l := range f.registries {
		switch decoy := v.Decoy(l.credential); {
		case decoy == "":
		case l.identityToken:
			config.Auths[l.key] = dockerAuth{Auth: basicPair(anyUser, ""), IdentityToken: decoy}
		default:
			config.Auths[l.key] = dockerAuth{Auth: basicPair(anyUser, decoy)} // some registries take a token as the user name
		}
	}
	if len(config.Auths) == 0 {
		return nil
	}
	text, _ := json.MarshalIndent(config, "", "  ") // it holds only strings
	return append(text, '\n')
}
