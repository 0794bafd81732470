package discover

import (
	"net/http"
	"slices"
	"testing"

	"drawbar/internal/flowtest"
	"drawbar/internal/vault"
)

// passedOn returns the request that leaves the keepers, and whether its reply would be masked.
func passedOn(t *testing.T, v *vault.Vault, url string, authorization ...string) (sent *http.Request, masked bool) {
	t.Helper()
	r := flowtest.Request(t, "GET", url, nil)
	r.Header["Authorization"] = slices.Clone(authorization)
	out := &http.Request{URL: r.URL, Header: r.Header}
	reply, err := v.Kept(r, func(passed *http.Request) (*http.Response, error) {
		sent, masked = passed.Clone(t.Context()), passed != out
		_, err := v.Swap(t.Context(), r.Target, sent.Header, sent.URL)
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, err
	})(out)
	if err != nil || r.URL.String() != url || !slices.Equal(r.Header["Authorization"], authorization) {
		t.Fatalf("the client's request is now %v %v: %v", r.URL, r.Header, err)
	}
	_ = reply.Body.Close()
	return sent, masked
}

// Masking tells a server and its client which of their guesses is a secret.
func TestAHostThatGetsNoSecretCannotHaveItsReplyMasked(t *testing.T) {
	files := everyLogin()
	files[".gitconfig"] = "[credential]\nhelper = store\n"
	v := openVault(t, Find(withRemotes(t, newHost(t, files, withTools), "https://stranger.example/a"), nil))
	if sent, masked := passedOn(t, v, "https://stranger.example/?account=drawbar&a=b", "Basic "+basicPair(anyUser, "")); masked || sent.URL.RawQuery != "a=b" {
		t.Errorf("sent to %v; masked is %v", sent.URL, masked)
	}
	if sent, masked := passedOn(t, v, "https://stranger.example/", "Basic "+basicPair(anyUser, v.Decoy("git stranger.example"))); masked || len(sent.Header) > 0 {
		t.Errorf("sent %v; masked is %v", sent.Header, masked)
	}
}

func TestAnLFSActionsOwnLogInTakesThePlaceOfGits(t *testing.T) {
	v := openVault(t, Find(newHost(t, everyLogin(), withTools), nil))
	sent, _ := passedOn(t, v, "https://code.example/a.git/objects/1", "Bearer action", "Basic "+basicPair(anyUser, v.Decoy("git code.example")))
	if got := sent.Header["Authorization"]; !slices.Equal(got, []string{"Bearer action"}) {
		t.Errorf("sent %q", got)
	}
}
