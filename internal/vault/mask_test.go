package vault

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

// chunks gives one element a read, as a network does.
type chunks []string

func (c *chunks) Read(p []byte) (int, error) {
	if len(*c) == 0 {
		return 0, io.EOF
	}
	n := copy(p, (*c)[0])
	if (*c)[0] = (*c)[0][n:]; (*c)[0] == "" {
		*c = (*c)[1:]
	}
	return n, nil
}

func TestMaskHoweverTheReplyIsSplit(t *testing.T) {
	v := usual(t)
	decoys := strings.NewReplacer(anthropicKey, v.Decoy("anthropic"), githubToken, v.Decoy("github"))
	pieces := []string{anthropicKey, githubToken, anthropicKey[:40], githubToken[:39], "s", "ghp_", "\n\n", strings.Repeat("text ", 4000)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		var source chunks
		for rest := text; rest != ""; {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(16)))
			source, rest = append(source, rest[:n]), rest[n:]
		}
		if got, err := io.ReadAll(v.Mask(&source)); err != nil || string(got) != decoys.Replace(text) {
			t.Fatalf("masked %.200q as %.200q, %v", text, got, err)
		}
	}
	if err := iotest.TestReader(v.Mask(strings.NewReader("a "+githubToken)), []byte("a "+v.Decoy("github"))); err != nil {
		t.Error(err)
	}
}

func TestMaskHoldsBackOnlyWhatCouldBeginASecret(t *testing.T) {
	masked := usual(t).Mask(&chunks{"data: one\n\n", "data: ghp_made", "ira\n\n"})
	for _, want := range []string{"data: one\n\n", "data: ", "ghp_madeira\n\n"} {
		buffer := make([]byte, 100)
		if n, err := masked.Read(buffer); string(buffer[:n]) != want || err != nil {
			t.Fatalf("read %q, %v; want %q", buffer[:n], err, want)
		}
	}
}

func TestWhatIsHeldBackDoesNotTellARightGuessFromAWrongOne(t *testing.T) {
	v := usual(t)
	for known := openingSize; known < len(githubToken)-1; known++ {
		for _, guess := range alphanumeric {
			buffer := make([]byte, 100)
			if n, _ := v.Mask(&chunks{"\n" + githubToken[:known] + string(guess), "\n"}).Read(buffer); n != 1 {
				t.Fatalf("released %q", buffer[:n])
			}
		}
	}
}

func TestATokenInThePlaceOfAUserNameIsMasked(t *testing.T) {
	v := open(t, t.TempDir(), Credential{Name: "a", Secret: NewPassword(githubToken, "x-oauth-basic")})
	if got := v.MaskText("no such user: " + githubToken); strings.Contains(got, githubToken) {
		t.Error(got)
	}
}

func TestABrokenReplyFailsAndKeepsItsTail(t *testing.T) {
	broken := errors.New("reset")
	got, err := io.ReadAll(usual(t).Mask(io.MultiReader(strings.NewReader("key "+githubToken[:39]), iotest.ErrReader(broken))))
	if string(got) != "key " || !errors.Is(err, broken) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMaskKnowsHowServersRepeatASecret(t *testing.T) {
	v := usual(t)
	for _, user := range []string{"a:", "ab:", "abc:"} {
		masked, err := base64.StdEncoding.DecodeString(v.MaskText(base64.StdEncoding.EncodeToString([]byte(user + githubToken))))
		if err != nil || !strings.Contains(string(masked), v.Decoy("github")[1:39]) {
			t.Errorf("Basic %s… became %q, %v", user, masked, err)
		}
	}
	for _, text := range []string{url.QueryEscape(acmeToken), strings.ReplaceAll(acmeToken, "/", `\/`)} {
		header := http.Header{"Location": {"/?t=" + text}}
		v.MaskHeader(header)
		if got := header.Get("Location"); got != "/?t="+v.Decoy("acme") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPlaceholderKeysAreNotMasked(t *testing.T) {
	v := open(t, t.TempDir(), Credential{Name: "a", Secret: NewSecret("ollama")}, Credential{Name: "b", Secret: NewSecret("s3cret-pw")})
	if got, want := v.MaskText("run ollama with s3cret-pw"), "run ollama with "+v.Decoy("b")[:9]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkMask(b *testing.B) {
	v := usual(b)
	reply := bytes.Repeat([]byte(`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"some words"}}`+"\n\n"), 10_000)
	b.SetBytes(int64(len(reply)))
	for b.Loop() {
		if _, err := io.Copy(io.Discard, v.Mask(bytes.NewReader(reply))); err != nil {
			b.Fatal(err)
		}
	}
}
