package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"drawbar/internal/ca"
	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/login"
	"drawbar/internal/marks"
	"drawbar/internal/pins"
	"drawbar/internal/policy"
	"drawbar/internal/reply"
	"drawbar/internal/trust"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// An install is the user's settings, credentials and CA, as they apply to one workspace.
type install struct {
	dirs      config.Dirs
	source    config.Source
	watch     *config.Watch
	host      discover.Host
	found     *discover.Found
	authority *ca.Authority
	vault     *vault.Vault
	logins    []login.Login
	supply    login.Supply // of the logins
	trusted   *trust.List
	narrow    func(*config.Settings)

	// These follow from the settings; see with.
	settings *config.Settings
	rules    *policy.Rules // the settings', with the endpoints that were found
	company  httpproxy.Config
	upstream *upstream.Client
}

func (a *app) openInstall(workspace, dir string) (*install, error) {
	dirs, source, err := a.settingsSource(workspace)
	if err != nil {
		return nil, err
	}
	source.Dir = dir
	in := &install{
		dirs: dirs, source: source, watch: config.NewWatch(source), narrow: a.narrow,
		host: discover.Host{Env: a.env, Home: a.getenv("HOME"), Project: workspace},
	}
	settings, err := config.Load(source)
	if err != nil {
		return nil, err
	}
	if in.authority, err = ca.Open(dirs.State); err != nil {
		return nil, err
	}
	if in.trusted, err = trust.Open(dirs.State); err != nil {
		return nil, err
	}
	in.findLogins(settings)
	*in = *in.with(settings) // in place, for the log-ins that have kept a transport
	return in, in.startLogins()
}

// with returns a copy of the install under other settings.
func (in *install) with(settings *config.Settings) *install {
	if in.narrow != nil {
		in.narrow(settings)
	}
	next, rules := *in, settings.Rules
	if in.rules != nil {
		rules.Plan = in.rules.Plan
	}
	rules.Supply = supplyRules(settings.SupplyChain)
	rules.Endpoints = slices.Concat(rules.Endpoints, in.found.Endpoints)
	next.settings, next.rules, next.company = settings, &rules, companyProxy(in.host, settings)
	next.upstream = next.newUpstream()
	return &next
}

func (in *install) gateOptions() gate.Options {
	return gate.Options{
		SpoolDir: in.dirs.State, Services: services(), Models: modelAPIs(), Replies: reply.Open,
		Redactor: in.newRedactor(), Marks: marks.Open(in.dirs.State, in.host.Project), Pins: pins.Open(in.dirs.State, in.host.Project),
		Standing: in.found.Standing, Supply: in.supplyGuard(), Trusted: in.trusted.Has, Vault: in.vault, Now: time.Now,
		SaveHost: func(host flow.HostPattern) error { return config.AllowHost(in.source, host) },
	}
}

func (in *install) gateSettings() gate.Settings {
	return gate.Settings{
		Rules: in.rules, Surfaces: in.scannedSurfaces(), ConsentTimeout: in.settings.ConsentTimeout, Upstream: in.upstream,
		Redact: in.settings.Redact.Enabled, DefuseOutput: in.settings.Flow.DefuseOutput, Quarantine: in.quarantine(), KeepBodies: in.settings.Record.Bodies,
		Supply: in.supplySettings(),
	}
}

func companyProxy(host discover.Host, settings *config.Settings) httpproxy.Config {
	company := httpproxy.Config{
		HTTPProxy:  cmp.Or(host.Getenv("HTTP_PROXY"), host.Getenv("http_proxy")),
		HTTPSProxy: cmp.Or(host.Getenv("HTTPS_PROXY"), host.Getenv("https_proxy")),
		NoProxy:    cmp.Or(settings.NoProxy, host.Getenv("NO_PROXY"), host.Getenv("no_proxy")),
	}
	if settings.Proxy != nil {
		company.HTTPProxy, company.HTTPSProxy = settings.Proxy.String(), settings.Proxy.String()
	}
	return company
}

// companyProxyURL returns the proxy that ordinary HTTPS traffic goes on through, or nil.
func (in *install) companyProxyURL() *url.URL {
	proxy, _ := in.company.ProxyFunc()(&url.URL{Scheme: "https", Host: "drawbar.invalid"}) // fails only under CGI
	return proxy
}

func (in *install) newUpstream() *upstream.Client {
	options := upstream.Options{
		ExtraCA: in.settings.ExtraCA, Proxy: in.company.ProxyFunc(), Certificates: in.found.Certificates, Reserved: upstream.ReservedIn(in.dirs.State),
	}
	for _, route := range in.settings.ConnectTo {
		options.ConnectTo = append(options.ConnectTo, upstream.Reroute(route))
	}
	for _, trust := range in.found.Trust {
		options.Trust = append(options.Trust, upstream.Trust(trust))
	}
	return upstream.New(options)
}

func (in *install) scannedSurfaces() []flow.Surface {
	var surfaces []flow.Surface
	if in.settings.ScanToolResults {
		surfaces = append(surfaces, flow.ToolResult, flow.ToolDescription)
	}
	if in.settings.ScanRulesFiles {
		surfaces = append(surfaces, flow.Rules, flow.Instructions)
	}
	return surfaces
}

// cautions lists where the user may believe in more than they are getting.
func (in *install) cautions() []string {
	return slices.Concat(in.found.Problems, in.loginProblems(), in.settingsCautions())
}

func (in *install) settingsCautions() []string {
	cautions := slices.Concat(in.settings.Raised, in.settings.Unapplied)
	for _, name := range in.hostless() {
		if in.rules.Modes[name] != "" {
			cautions = append(cautions, fmt.Sprintf("guardrails.%s has no host to apply to: name your server in an [[endpoint]]", name))
		}
	}
	return cautions
}

// hostless lists the guardrails that are on but know of no host.
func (in *install) hostless() []string {
	return slices.DeleteFunc(selfHosted(), func(name string) bool {
		return in.rules.ServiceMode(name) == policy.ModeOff ||
			slices.ContainsFunc(in.rules.Endpoints, func(e policy.Endpoint) bool { return e.Service == name })
	})
}
