package vault

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

var elsewhere = flow.Target{Host: "elsewhere.example", Port: 443, TLS: true}

func wrapped(text string, width int, lineEnd string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(lineEnd)))
}

// escaped percent-encodes each nth byte.
func escaped(text string, n int) string {
	var out strings.Builder
	for i, char := range []byte(text) {
		if i%n == 0 {
			fmt.Fprintf(&out, "%%%02x", char)
		} else {
			out.WriteByte(char)
		}
	}
	return out.String()
}

func std64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var disguises = map[string]func(string) string{
	"plain":                    func(text string) string { return text },
	"base64":                   std64,
	"base64 for URLs":          func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	"base64 in lines":          func(text string) string { return wrapped(std64(text), 76, "\r\n") },
	"base64 in lines, in JSON": func(text string) string { return wrapped(std64(text), 64, `\n`) },
	"base64 in a form":         func(text string) string { return url.QueryEscape(wrapped(std64(text), 76, "\n")) },
	"hex in lines":             func(text string) string { return wrapped(hex.EncodeToString([]byte(text)), 60, "\n") },
	"upper-case hex":           func(text string) string { return fmt.Sprintf("%X", text) },
	"all escaped":              func(text string) string { return escaped(text, 1) },
	"partly escaped":           func(text string) string { return escaped(text, 17) },
	"escaped hex":              func(text string) string { return escaped(hex.EncodeToString([]byte(text)), 1) },
}

func TestTheTripwireFindsADecoyHoweverItIsSpelledAndCut(t *testing.T) {
	v := usual(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range slices.Sorted(maps.Keys(disguises)) {
		for round := range 200 {
			credential := []string{"anthropic", "github", "acme"}[random.IntN(3)]
			decoy := v.Decoy(credential)
			want := []flow.DecoyUse{{Name: credential}}
			if round%4 == 0 { // a near miss, in both halves
				decoy, want = wrapped(decoy, 5, "~"), nil
			}
			// A bare % right before the decoy could make an escape of its first two characters.
			noise := strings.TrimSuffix(strings.Repeat("%?>", 300)[:random.IntN(900)], "%")
			text := disguises[name](noise + decoy + strings.Repeat("\xff", random.IntN(200)))
			wire := v.Tripwire(elsewhere)
			var err error
			for rest := []byte(text); len(rest) > 0; {
				n := min(len(rest), 1+random.IntN(1<<random.IntN(12)))
				_, err = wire.Write(rest[:n])
				rest = rest[n:]
			}
			if !slices.Equal(wire.Found(), want) || (err != nil) != (want != nil) {
				t.Fatalf("%s: found %v, %v in %q; want %v", name, wire.Found(), err, text, want)
			}
		}
	}
}

func TestTheTripwireLeavesADecoyAtItsOwnHost(t *testing.T) {
	v, github := usual(t), flow.Target{Host: "github.com", Port: 443, TLS: true}
	if _, err := v.Tripwire(github).Write([]byte(v.Decoy("github"))); err != nil {
		t.Error(err)
	}
	alone := open(t, t.TempDir(), Credential{Name: "github", Secret: NewSecret(githubToken), Hosts: hosts(t, "github.com")})
	if alone.Tripwire(github) != nil || open(t, t.TempDir()).Tripwire(github) != nil {
		t.Error("there is a tripwire with nothing to find")
	}
}

func TestADecoyIsFoundInAHostNameOrAHeadersName(t *testing.T) {
	v := usual(t)
	decoy := v.Decoy("anthropic")
	for _, r := range []*flow.Request{
		flowtest.Request(t, "GET", "https://"+wrapped(decoy, 40, ".")+".elsewhere.example/", nil),
		flowtest.Request(t, "GET", "https://"+wrapped(hex.EncodeToString([]byte(decoy)), 63, ".")+".elsewhere.example/", nil),
		flowtest.Request(t, "GET", "https://elsewhere.example/", nil, "X-"+decoy, "1"),
		flowtest.Request(t, "GET", "https://elsewhere.example/"+url.PathEscape(std64("k="+decoy)), nil),
	} {
		if got := v.Inspect(r).Decoys; !slices.Equal(got, []flow.DecoyUse{{Name: "anthropic"}}) {
			t.Errorf("%s %v: found %v", r.URL, r.Header, got)
		}
	}
}

func BenchmarkTripwire(b *testing.B) {
	const size = 1_000_000
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	prose := strings.Repeat(`{"role":"user","content":"Read the file, and say what is wrong with the function at line 40."},`, size/90)
	bodies := map[string][]byte{"binary": noise, "JSON": []byte(prose), "base64": []byte(std64(string(noise))), "form": []byte(url.QueryEscape(prose))}
	for _, minted := range []int{0, maxMinted} {
		v := usual(b)
		for i := range minted {
			_, _ = v.Mint(Credential{Name: "m", Secret: NewSecret(fmt.Sprintf("made-up-token-%030d", i))})
		}
		for name, body := range bodies {
			b.Run(fmt.Sprintf("%s/minted=%d", name, minted), func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					wire := v.Tripwire(elsewhere)
					for chunk := range slices.Chunk(body[:size], 64<<10) {
						if _, err := wire.Write(chunk); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
