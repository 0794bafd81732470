package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"drawbar/internal/flow"
)

var forge = flow.Target{Host: "forge.example", Port: 443, TLS: true}

func numbered(n int) string { return fmt.Sprintf("ghp_madeUp%030d", n) }

func fetched(t *testing.T, fetch func(context.Context) (Secret, time.Time, error)) *Vault {
	return open(t, t.TempDir(), Credential{Name: "helper", Like: githubToken, Login: "run `log in`", Hosts: hosts(t, forge.Host), Fetch: fetch})
}

// present returns the token that the server gets for a decoy.
func present(ctx context.Context, v *Vault, decoy string) (string, Swapped, error) {
	header := http.Header{"Authorization": {"Bearer " + decoy}}
	swapped, err := v.Swap(ctx, forge, header, &url.URL{})
	return withoutScheme(header.Get("Authorization")), swapped, err
}

func TestASecretIsFetchedOnceForAllAndAgainWhenItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		v := fetched(t, func(ctx context.Context) (Secret, time.Time, error) {
			calls++
			time.Sleep(3 * time.Second)
			return NewSecret(numbered(calls)), time.Now().Add(time.Hour), ctx.Err()
		})
		decoy := v.Decoy("helper")
		if _, err := v.Swap(t.Context(), forge, http.Header{"User-Agent": {decoy}}, &url.URL{}); err != nil || calls != 0 {
			t.Fatalf("%d fetches before any use: %v", calls, err)
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := present(impatient, v, decoy); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a client that left got %v", err)
		}
		for round := 1; round <= 2; round++ {
			var all sync.WaitGroup
			for range 10 {
				all.Go(func() {
					if got, _, err := present(t.Context(), v, decoy); got != numbered(round) || err != nil {
						t.Errorf("sent %q, %v; want %q", got, err, numbered(round))
					}
				})
			}
			all.Wait()
			time.Sleep(time.Hour - time.Second)
		}
		if got := v.MaskText(numbered(1) + numbered(2)); got != decoy+decoy {
			t.Errorf("masked as %q", got)
		}
	})
}

func TestRejectionsInARowFetchOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		v := fetched(t, func(context.Context) (Secret, time.Time, error) {
			calls++
			return NewSecret(numbered(calls)), time.Time{}, nil
		})
		for i, want := range []bool{true, false, false, true} {
			_, swapped, _ := present(t.Context(), v, v.Decoy("helper"))
			if renewed, err := v.Renew(t.Context(), swapped); renewed != want || err != nil {
				t.Errorf("rejection %d: renewed = %v, %v", i, renewed, err)
			}
			time.Sleep(2 * time.Second)
		}
	})
}

func TestAFailedFetchNamesTheCredentialAndIsTriedAgainLater(t *testing.T) {
	for want, first := range map[string]struct {
		secret string
		expiry time.Time
		err    error
	}{
		"locked":         {err: errors.New("locked")},
		"is empty":       {},
		"line break":     {secret: "a\nb"},
		"expired at":     {secret: numbered(1), expiry: time.Unix(1, 0)},
		"internal error": {secret: "fault"},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			v := fetched(t, func(context.Context) (Secret, time.Time, error) {
				if calls++; calls == 1 {
					if first.secret == "fault" {
						panic(first.secret)
					}
					return NewSecret(first.secret), first.expiry, first.err
				}
				return NewSecret(githubToken), time.Time{}, nil
			})
			for range 2 {
				_, _, err := present(t.Context(), v, v.Decoy("helper"))
				if failure, ok := errors.AsType[*LoginError](err); !ok || failure.Name != "helper" || failure.Login == "" || !strings.Contains(err.Error(), want) {
					t.Errorf("error = %v, want %q", err, want)
				}
			}
			time.Sleep(fetchPause)
			if got, _, err := present(t.Context(), v, v.Decoy("helper")); got != githubToken {
				t.Errorf("later, sent %q, %v", got, err)
			}
		})
	}
}

func TestAPasswordBringsItsUserName(t *testing.T) {
	v := open(t, t.TempDir(), Credential{Name: "c", Secret: NewPassword("ada", githubToken), Hosts: hosts(t, forge.Host)})
	header := http.Header{"Authorization": {fill(v, "Basic [anybody:<c>]")}}
	if _, err := v.Swap(t.Context(), forge, header, &url.URL{}); err != nil || header.Get("Authorization") != "Basic "+std64("ada:"+githubToken) {
		t.Errorf("sent %v, %v", header, err)
	}
}

func TestAReplacedSecretStaysMaskedAndItsDecoyWorks(t *testing.T) {
	v := open(t, t.TempDir())
	var decoys []string
	for n := range 3 {
		decoy, err := v.Put(Credential{Name: "c", Secret: NewSecret(numbered(n)), Hosts: hosts(t, forge.Host)})
		if decoys = append(decoys, decoy); err != nil || decoy != v.Decoy("c") {
			t.Fatal(decoy, err)
		}
	}
	for n, decoy := range decoys {
		if got, _, _ := present(t.Context(), v, decoy); got != numbered(2) || v.MaskText(numbered(n)) != decoy {
			t.Errorf("decoy %d sent %q, and its secret is masked as %q", n, got, v.MaskText(numbered(n)))
		}
	}
}

func TestAKeepersDecoyIsWatchedAndItsSecretOnlyMasked(t *testing.T) {
	dir := t.TempDir()
	v, realID := open(t, dir), "AKIA"+strings.Repeat("MADEUP23", 2)
	decoy := v.DecoyFor("aws", realID)
	if again := open(t, dir); again.DecoyFor("aws", "AKIA"+strings.Repeat("X", 16)) != decoy || len(decoy) != 20 || decoy[:4] != "AKIA" ||
		v.DecoyFor("other", realID) == decoy || !bytes.Equal(v.Key("a"), again.Key("a")) || bytes.Equal(v.Key("a"), v.Key("b")) {
		t.Errorf("decoy %q and the keys do not follow from their names alone", decoy)
	}
	v.Watch("aws", decoy, hosts(t, forge.Host))
	v.Hide("aws", NewSecret(realID), decoy)
	if got, _, _ := present(t.Context(), v, decoy); got != decoy || !v.IsDecoy(decoy) || v.IsDecoy(realID) {
		t.Errorf("sent %q", got)
	}
	if _, err := v.Tripwire(elsewhere).Write([]byte(std64(decoy))); err == nil {
		t.Error("it is not watched")
	}
	if names := v.SecretsIn("id=" + realID); v.MaskText(realID) != decoy || !slices.Equal(names, []string{"aws"}) {
		t.Errorf("masked as %q, and found as %q", v.MaskText(realID), names)
	}
}

func TestMintedTokensAreBoundedAndThoseInUseStay(t *testing.T) {
	v := usual(t)
	mint := func(n int) string {
		decoy, err := v.Mint(Credential{Name: "minted", Secret: NewSecret(numbered(n)), Hosts: hosts(t, forge.Host)})
		if err != nil {
			t.Fatal(err)
		}
		return decoy
	}
	busy, idle := mint(0), mint(1)
	for n := 2; n < 2*maxMinted+2; n++ {
		mint(n)
		if got, _, _ := present(t.Context(), v, busy); got != numbered(0) {
			t.Fatalf("after %d more, the busy token is sent as %q", n, got)
		}
	}
	if v.IsDecoy(idle) || len(v.secrets.patterns) > 6*maxMinted || len(v.decoys.patterns) > 10*maxMinted {
		t.Errorf("%d patterns of secrets and %d of decoys are kept", len(v.secrets.patterns), len(v.decoys.patterns))
	}
	if v.MaskText(githubToken+numbered(0)) != v.Decoy("github")+busy {
		t.Error("a secret in use is no longer masked")
	}
}

func TestATokenTooShortToMaskOrKnownAlreadyCanBeMinted(t *testing.T) {
	v := usual(t)
	for _, token := range []string{"x", "pass", githubToken} {
		decoy, err := v.Mint(Credential{Name: "minted", Secret: NewSecret(token), Hosts: hosts(t, forge.Host)})
		if got, _, _ := present(t.Context(), v, decoy); got != token || err != nil {
			t.Errorf("sent %q, %v; want %q", got, err, token)
		}
	}
	if got := v.MaskText("pass " + githubToken); got != "pass "+v.Decoy("github") {
		t.Errorf("masked as %q", got)
	}
}
