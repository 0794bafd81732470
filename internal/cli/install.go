package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpproxy"

	"drawbar/internal/ca"
	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// An install is the user's settings, credentials and CA, as they apply to one workspace.
type install struct {
	dirs      config.Dirs
	settings  *config.Settings
	host      discover.Host
	found     *discover.Found
	rules     policy.Rules // the settings', with the endpoints that were found
	company   httpproxy.Config
	authority *ca.Authority
	vault     *vault.Vault
}

func (a *app) openInstall(workspace string) (*install, error) {
	dirs, settings, err := a.settings(workspace)
	if err != nil {
		return nil, err
	}
	in := &install{
		dirs: dirs, settings: settings, rules: settings.Rules, company: a.companyProxy(settings),
		host: discover.Host{Env: a.env, Home: a.getenv("HOME"), Project: workspace},
	}
	var extra []discover.Extra
	for _, credential := range settings.Credentials {
		extra = append(extra, discover.Extra{Env: credential.Env, Hosts: credential.Hosts})
	}
	in.found = discover.Find(in.host, extra)
	in.rules.Endpoints = slices.Concat(settings.Rules.Endpoints, in.found.Endpoints)
	if in.authority, err = ca.Open(dirs.State); err != nil {
		return nil, err
	}
	if in.vault, err = vault.Open(dirs.State, in.found.Credentials); err != nil {
		return nil, err
	}
	return in, nil
}

func (a *app) companyProxy(settings *config.Settings) httpproxy.Config {
	company := httpproxy.Config{
		HTTPProxy:  cmp.Or(a.getenv("HTTP_PROXY"), a.getenv("http_proxy")),
		HTTPSProxy: cmp.Or(a.getenv("HTTPS_PROXY"), a.getenv("https_proxy")),
		NoProxy:    cmp.Or(settings.NoProxy, a.getenv("NO_PROXY"), a.getenv("no_proxy")),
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

func (in *install) upstream() *upstream.Client {
	options := upstream.Options{ExtraCA: in.settings.ExtraCA, Proxy: in.company.ProxyFunc()}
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
	cautions := slices.Clone(in.found.Problems)
	for _, table := range in.settings.Unenforced {
		cautions = append(cautions, fmt.Sprintf("the settings under [%s] are not enforced by this version", table))
	}
	known := services()
	classed := func(name string) bool {
		return slices.ContainsFunc(known, func(s flow.Service) bool { return s.Name() == name })
	}
	for _, name := range slices.Sorted(maps.Keys(in.rules.Modes)) {
		if !classed(name) {
			cautions = append(cautions, fmt.Sprintf(
				"this version cannot recognise calls to %s: guardrails.%s applies only to hosts in an [[endpoint]]", name, name))
		}
	}
	for _, endpoint := range in.rules.Endpoints {
		if !classed(endpoint.Service) {
			cautions = append(cautions, fmt.Sprintf(
				"this version cannot class calls to %s: every call to %s counts as destructive", endpoint.Service, endpoint.Host))
		}
	}
	return cautions
}
