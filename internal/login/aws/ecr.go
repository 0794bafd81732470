package aws

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// exchangeRegistryTokens is for ECR's GetAuthorizationToken, whose tokens are "AWS:PASSWORD" in base64.
func (k *keeper) exchangeRegistryTokens(content []byte) ([]byte, error) {
	for _, data := range gjson.GetBytes(content, "authorizationData").Array() {
		token := data.Get("authorizationToken")
		pair, err := base64.StdEncoding.DecodeString(token.Str)
		user, password, ok := strings.Cut(string(pair), ":")
		registry, urlErr := url.Parse(data.Get("proxyEndpoint").Str)
		if err != nil || !ok || urlErr != nil || registry.Host == "" {
			return nil, errors.New("a registry token is not in the documented form")
		}
		hosts := flow.Hosts{{Host: registry.Hostname()}}
		// It is good for every account's registry in the region, as for AWS's own images.
		if _, region, _ := strings.Cut(registry.Hostname(), "."); strings.HasPrefix(region, "dkr.ecr") || strings.HasPrefix(region, "dkr-ecr") {
			hosts[0] = flow.HostPattern{Host: region, Wildcard: true}
		}
		decoy, err := k.registryDecoy(vault.Credential{Name: "ecr:" + registry.Host, Secret: vault.NewSecret(password), Hosts: hosts})
		if err != nil {
			return nil, err
		}
		content = bytes.ReplaceAll(content, []byte(token.Raw), []byte(`"`+base64.StdEncoding.EncodeToString([]byte(user+":"+decoy))+`"`))
	}
	return content, nil
}

// registryDecoy knows a password that is handed out again. The vault has by then masked it within
// the base64, which leaves a few bits at each end as they were.
func (k *keeper) registryDecoy(c vault.Credential) (decoy string, err error) {
	k.minting.Lock()
	defer k.minting.Unlock()
	if last := k.registries[c.Name]; last == "" || !strings.Contains(c.Secret.Reveal(), last[1:len(last)-1]) {
		k.registries[c.Name], err = k.vault.Mint(c)
	}
	return k.registries[c.Name], err
}
