package cli

import (
	"fmt"
	"net/http"
	"slices"

	"drawbar/internal/discover"
	"drawbar/internal/login"
	"drawbar/internal/plain"
	"drawbar/internal/vault"
)

// A loginTransport is the install's own, which does not exist yet when log-ins are found.
type loginTransport struct{ in *install }

func (t loginTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return ownTransport{t.in.upstream}.RoundTrip(r)
}

// findLogins notes the servers of every log-in, which the rules and the transport need first.
func (in *install) findLogins() {
	for _, find := range loginFinders() {
		in.logins = append(in.logins, find(login.Host{Host: in.host, StateDir: in.dirs.State, Transport: loginTransport{in}})...)
	}
	for _, l := range in.logins {
		in.found.Endpoints = append(in.found.Endpoints, l.Endpoints...)
		for _, host := range l.Providers {
			in.found.Providers = append(in.found.Providers, discover.Provider{Host: host})
		}
	}
}

// startLogins opens the vault, with the credentials that the workspace wants.
func (in *install) startLogins() (err error) {
	if in.vault, err = vault.Open(in.dirs.State, in.found.Credentials); err != nil {
		return err
	}
	for i, l := range in.logins {
		if l.Start == nil {
			continue
		}
		supply, err := l.Start(in.vault)
		if err != nil {
			in.logins[i].Problem = err.Error()
			continue
		}
		in.supply.Add(supply)
	}
	return nil
}

// supplyFor returns what logs a client in. proxyURL is as for [discover.Found.Kubeconfig].
func (in *install) supplyFor(proxyURL string) login.Supply {
	supply := login.Supply{Env: slices.Concat(in.vault.Env(), in.found.GitEnv(in.vault)), Settings: in.found.Logins(in.vault)}
	if kubeconfig := in.found.Kubeconfig(in.vault, in.authority.PEM(), proxyURL); kubeconfig != nil {
		supply.Files = []login.File{{Name: "kubeconfig", Variable: "KUBECONFIG", Content: kubeconfig}}
	}
	supply.Add(in.supply)
	return supply
}

func (in *install) loginProblems() (problems []string) {
	for _, l := range in.logins {
		if l.Problem != "" {
			problems = append(problems, plain.Line(fmt.Sprintf("%s: %s", l.Name, l.Problem)))
		}
	}
	return problems
}
