package cli

import (
	"fmt"
	"net/url"
	"testing"

	"drawbar/internal/config"
	"drawbar/internal/discover"
)

func TestTheCompanysProxyComesFromTheEnvironmentWithItsLogInAndItsExceptions(t *testing.T) {
	const proxy = "http://me:made-up@proxy.corp.example:3128"
	for _, env := range [][]string{
		{"HTTPS_PROXY=" + proxy, "NO_PROXY=.corp.example, 10.0.0.0/8"}, {"https_proxy=" + proxy, "no_proxy=corp.example,10.0.0.7"},
	} {
		company := companyProxy(discover.Host{Env: env}, config.Defaults())
		for host, want := range map[string]string{"api.example": proxy, "git.corp.example": "<nil>", "10.0.0.7:8443": "<nil>"} {
			if got, err := company.ProxyFunc()(&url.URL{Scheme: "https", Host: host}); fmt.Sprint(got) != want || err != nil {
				t.Errorf("with %q, %s is reached through %v, %v", env, host, got, err)
			}
		}
	}
}
