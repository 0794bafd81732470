package aws

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"sync"
	"time"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"

	"drawbar/internal/flow"
	"drawbar/internal/login/aws/sigv4"
	awsservice "drawbar/internal/service/aws"
	"drawbar/internal/vault"
)

// A keeper signs for every identity of one run.
type keeper struct {
	vault *vault.Vault
	now   func() time.Time
	// inTime holds the presigned requests that had not expired when they came, however long they then wait.
	inTime *lru.Cache[weak.Pointer[flow.Request], struct{}]

	minting    sync.Mutex
	minted     int
	registries map[string]string // the latest decoy for each

	mu                        sync.RWMutex
	byDecoy, byName, byRealID map[string]*identity
	all                       []*identity
	claimed                   map[flow.Target]int // how many of all the vault knows to belong there
}

func newKeeper(v *vault.Vault) *keeper {
	inTime, _ := lru.New[weak.Pointer[flow.Request], struct{}](4096) // it fails only for a size below one
	return &keeper{
		vault: v, now: time.Now, inTime: inTime, registries: map[string]string{}, claimed: map[flow.Target]int{},
		byDecoy: map[string]*identity{}, byName: map[string]*identity{}, byRealID: map[string]*identity{},
	}
}

func (k *keeper) lookUp(in map[string]*identity, key string) *identity {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return in[key]
}

// Send implements [vault.Keeper]. It runs after any wait for a person and any edit, so the signature is fresh and covers what leaves.
func (k *keeper) Send(out *http.Request, r *flow.Request, next vault.Send) (*http.Response, error) {
	if out.Method != r.Method || out.URL.Path != r.URL.Path {
		return next(out) // a probe of the gate's own, which the client did not sign
	}
	ids := sigv4.KeyIDs(r.Header, r.URL.RawQuery)
	var signer *identity
	for _, id := range ids {
		signer = cmp.Or(signer, k.lookUp(k.byDecoy, id))
	}
	if signer == nil {
		reply, err := next(out)
		if err != nil || len(ids) > 0 || !awsservice.OwnEndpoint(r.Target) {
			return reply, err
		}
		// SSO, Cognito and web identities give keys for a token, which may be anybody's.
		return k.exchangeMinted(reply, r, &identity{stranger: !k.vault.IsDecoy(r.Header.Get("X-Amz-Sso_bearer_token"))})
	}

	verified, err := k.verify(signer, out, r)
	if err != nil {
		return refusal(out, r, err), nil
	}
	if out, err = k.withRealKeyID(out, r, verified); err != nil {
		return nil, err
	}
	reply, err := k.sendAs(signer, verified, out, next)
	if errors.Is(err, sigv4.ErrMismatch) {
		return refusal(out, r, sigv4.ErrMismatch), nil
	} else if err != nil {
		return nil, err
	}
	return k.exchangeMinted(reply, r, signer)
}

// verify checks the request as the client sent it.
func (k *keeper) verify(signer *identity, out *http.Request, r *flow.Request) (*sigv4.Verified, error) {
	claim, err := sigv4.Parse(r.Header, r.URL.RawQuery)
	switch {
	case err != nil:
		return nil, err
	case !signer.mayGoTo(r.Target, claim.ForS3()):
		return nil, errors.New(r.Target.String() + " is neither AWS's nor an endpoint in the user's AWS settings")
	case !claim.Expires.IsZero() && !k.now().Before(claim.Expires) && !k.inTime.Contains(weak.Make(r)):
		return nil, errors.New("the presigned URL has expired")
	}
	return claim.Verify(sigv4.Received{
		Method: r.Method, Host: cmp.Or(out.Host, out.URL.Host), URL: r.URL, Header: r.Header, Length: r.Length,
		Digest: sync.OnceValues(func() ([sha256.Size]byte, error) {
			// The signature is over the body as sent, and a flow.Body gives it decoded.
			if sent, ok := r.Body.(interface{ Digest() (flow.Digest, error) }); ok {
				return sent.Digest()
			}
			return [sha256.Size]byte{}, errors.New("it is no longer to be had as it was sent")
		}),
	}, signer.decoy.SecretAccessKey)
}

// sendAs tries once more if AWS says that the keys have expired and there are new ones.
func (k *keeper) sendAs(signer *identity, verified *sigv4.Verified, out *http.Request, next vault.Send) (*http.Response, error) {
	keys, err := signer.keys(out.Context())
	if err != nil {
		return nil, err
	}
	reply, verdict, err := k.sendOnce(keys, verified, out, next)
	if err != nil || verdict == keysAccepted || signer.session == nil {
		return reply, err
	}
	if signer.session.reject(keys); verdict != keysExpired || keys.token.Reveal() == "" {
		return reply, nil
	}
	renewed, err := signer.keys(out.Context())
	switch {
	case err != nil:
		return nil, err
	case renewed.reveal() == keys.reveal():
		return nil, signer.session.loginError(errExpired)
	case out.ContentLength != 0 && out.GetBody == nil:
		return reply, nil
	case out.GetBody != nil:
		out = out.Clone(out.Context())
		if out.Body, err = out.GetBody(); err != nil {
			return nil, err
		}
	}
	reply, _, err = k.sendOnce(renewed, verified, out, next)
	return reply, err
}

func (k *keeper) sendOnce(keys realKeys, verified *sigv4.Verified, out *http.Request, next vault.Send) (*http.Response, verdict, error) {
	signed, signature, err := verified.Sign(out, keys.reveal(), k.now())
	if err != nil {
		return nil, keysAccepted, err
	}
	reply, err := next(signed)
	if err != nil {
		return nil, keysAccepted, err
	}
	verdict, err := scrub(reply, signature)
	if err != nil {
		return nil, keysAccepted, err
	}
	return reply, verdict, nil
}
