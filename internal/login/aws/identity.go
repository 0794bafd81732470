package aws

import (
	"cmp"
	"context"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"drawbar/internal/flow"
	awsservice "drawbar/internal/service/aws"
)

// An identity is a set of decoy keys, and the real ones that it stands for.
type identity struct {
	name      string
	decoy     sdk.Credentials
	endpoints []flow.Target // besides AWS's own
	session   *session      // of a profile
	minted    realKeys      // if it is not a profile
	// stranger marks keys that were given in return for something other than the user's log-in.
	stranger bool
}

func (i *identity) keys(ctx context.Context) (realKeys, error) {
	if i.session == nil {
		return i.minted, nil
	}
	return i.session.current(ctx)
}

// mayGoTo takes one label before a named endpoint to be a bucket, if the request is for S3.
func (i *identity) mayGoTo(t flow.Target, forS3 bool) bool {
	parent := t
	_, parent.Host, _ = strings.Cut(t.Host, ".")
	for _, endpoint := range i.endpoints {
		if t.TLS == endpoint.TLS && flow.Exactly(endpoint).Matches(t) || forS3 && parent == endpoint {
			return true
		}
	}
	return awsservice.OwnEndpoint(t)
}

// addProfile returns the profile's decoy. Keys that are not yet known get the form of
// long-term ones, since the client never has to renew them.
func (k *keeper) addProfile(p profile, c *chain) sdk.Credentials {
	like := sdk.Credentials{AccessKeyID: "AKIA" + strings.Repeat("A", 16), SecretAccessKey: strings.Repeat("A", 40)}
	stored := p.values.keys()
	if stored.HasKeys() {
		like = stored
	}
	i := &identity{name: p.label(), endpoints: p.endpoints}
	k.enter(i, i.name, like)
	i.session = &session{chain: c, now: func() time.Time { return k.now() }, learn: func(keys realKeys) { k.hide(i, keys) }}
	if stored.HasKeys() {
		i.session.learn(conceal(stored))
	}
	return i.decoy
}

// enter gives i decoys in like's form. The secret key is watched under a name of its
// own: no request carries it, so it belongs nowhere.
func (k *keeper) enter(i *identity, seed string, like sdk.Credentials) {
	filler := func(part, text string) string { return k.vault.DecoyFor(seed+part, strings.Repeat("x", len(text))) }
	i.decoy.AccessKeyID, i.decoy.SecretAccessKey = k.vault.DecoyFor(seed+" id", like.AccessKeyID), filler(" secret", like.SecretAccessKey)
	if like.SessionToken != "" {
		i.decoy.SessionToken = filler(" token", like.SessionToken)
	}
	var named flow.Hosts
	for _, endpoint := range i.endpoints {
		named = append(named, flow.Exactly(endpoint))
	}
	k.vault.Watch(i.name, i.decoy.AccessKeyID, named)
	k.vault.Watch(i.name, i.decoy.SessionToken, nil)
	k.vault.Watch(i.name+" (secret key)", i.decoy.SecretAccessKey, nil)

	k.mu.Lock()
	defer k.mu.Unlock()
	k.byDecoy[i.decoy.AccessKeyID], k.byName[i.name], k.all = i, i, append(k.all, i)
}

func (k *keeper) hide(i *identity, keys realKeys) {
	k.vault.Hide(i.name, keys.id, i.decoy.AccessKeyID)
	k.vault.Hide(i.name, keys.secret, i.decoy.SecretAccessKey)
	k.vault.Hide(i.name, keys.token, cmp.Or(i.decoy.SessionToken, "decoy"))

	k.mu.Lock()
	defer k.mu.Unlock()
	k.byRealID[keys.id.Reveal()] = i
}
