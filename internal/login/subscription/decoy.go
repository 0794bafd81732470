package subscription

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"drawbar/internal/vault"
)

// never is the expiry of a decoy, so that the agent has nothing to refresh.
var never = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// publicClaims say whose account it is. Those that name the session or the token are left out.
var publicClaims = []string{"iss", "aud", "azp", "client_id", "sub", "email", "scp", codexAccount, "https://api.openai.com/profile"}

// adopt has the vault swap, watch and mask the log-in from now on.
func (k *keeper) adopt(held tokens) error {
	if held.refresh == k.decoy.refresh {
		return fmt.Errorf("%w; %s", errDecoys, k.again)
	}
	if _, err := k.vault.Put(vault.Credential{Name: k.name, Login: k.again, Like: k.accessLike, Hosts: k.hosts(), Fetch: k.fetch}); err != nil {
		return err
	}
	for _, decoy := range []string{k.decoy.access, k.decoy.refresh, k.decoy.id} {
		k.vault.Watch(k.name, decoy, k.own)
	}
	k.hide(held)
	return nil
}

func (k *keeper) adopted() bool { return k.vault.Decoy(k.name) != "" }

func (k *keeper) hide(held tokens) {
	k.vault.Hide(k.name, vault.NewSecret(held.access), k.decoy.access)
	k.vault.Hide(k.name, vault.NewSecret(held.refresh), k.decoy.refresh)
	k.vault.Hide(k.name, vault.NewSecret(held.id), k.decoy.id)
}

// decoysOf returns what the sandbox gets for held.
func (k *keeper) decoysOf(held tokens) tokens {
	decoys := tokens{access: k.decoy.access, refresh: k.decoy.refresh, expiry: never}
	if k.lendsSecret {
		decoys.expiry = held.expiry
	}
	if k.webTokens {
		decoys.access, decoys.id = webToken(held.access, k.decoy.access), webToken(held.id, k.decoy.id)
	}
	return decoys
}

// webToken returns one with the public claims of token, and decoy for its signature.
func webToken(token, decoy string) string {
	claims := pick(claimsOf(token), publicClaims...)
	claims["exp"] = never.Unix()
	payload, _ := json.Marshal(claims) // it came from JSON
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(payload) + "." + decoy
}

// bearsDecoy reports whether an Authorization header is the access token's decoy. The claims
// before it do not count: runs share a HOME, and another may have written other claims there.
func (k *keeper) bearsDecoy(values []string) bool {
	if len(values) != 1 {
		return false
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	return strings.EqualFold(scheme, "Bearer") && (token == k.decoy.access || k.webTokens && strings.HasSuffix(token, "."+k.decoy.access))
}
