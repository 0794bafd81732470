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
		decoy := password // if it was handed out before, and the vault has masked it
		if !k.vault.IsDecoy(password) {
			if decoy, err = k.vault.Mint(vault.Credential{Name: "ecr:" + registry.Host, Secret: vault.NewSecret(password), Hosts: hosts}); err != nil {
				return nil, err
			}
		}
		content = bytes.ReplaceAll(content, []byte(token.Raw), []byte(`"`+base64.StdEncoding.EncodeToString([]byte(user+":"+decoy))+`"`))
	}
	return content, nil
}
