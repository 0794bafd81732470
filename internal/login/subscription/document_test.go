package subscription

import (
	"encoding/base64"
	"strings"
	"testing"
)

func FuzzADecoyTokenKeepsNothingOfTheRealSignature(f *testing.F) {
	f.Add([]byte(`{"exp":1e300,"email":"a@example.com","sub":{"a":[1]}}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, claims []byte) {
		const signature = "made-up-signature"
		decoy := webToken("e30."+base64.RawURLEncoding.EncodeToString(claims)+"."+signature, "decoy")
		if strings.Contains(decoy, signature) || !strings.HasSuffix(decoy, "decoy") {
			t.Errorf("%q gives %q", claims, decoy)
		}
	})
}
