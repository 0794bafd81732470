package vault

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func FuzzNoSurroundingTextSavesASecretFromTheMask(f *testing.F) {
	v := usual(f)
	f.Add("ghp_", "\n", uint16(9))
	f.Add("%2", "%252", uint16(0))
	f.Fuzz(func(t *testing.T, before, after string, cut uint16) {
		text := before + githubToken + after
		at := int(cut) % len(text)
		got, err := io.ReadAll(v.Mask(io.MultiReader(strings.NewReader(text[:at]), strings.NewReader(text[at:]))))
		if err != nil || len(got) != len(text) || strings.Contains(string(got), githubToken) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
		header := http.Header{"Location": {text}}
		if v.MaskHeader(header); strings.Contains(header.Get("Location"), githubToken) {
			t.Errorf("%q became %q", text, header)
		}
	})
}

func FuzzNoSurroundingTextSavesADecoyFromTheTripwire(f *testing.F) {
	v := usual(f)
	f.Add("%", "%4", uint16(20), uint8(0))
	f.Add("ab", "", uint16(3), uint8(1))
	f.Fuzz(func(t *testing.T, before, after string, cut uint16, form uint8) {
		disguise := []func(string) string{strings.Clone, std64, url.QueryEscape}[form%3]
		text := []byte(disguise(before + v.Decoy("github") + after))
		wire, at := v.Tripwire(elsewhere), int(cut)%len(text)
		_, _ = wire.Write(text[:at])
		if _, err := wire.Write(text[at:]); err == nil || len(wire.Found()) == 0 {
			t.Errorf("nothing was found in %q", text)
		}
	})
}
