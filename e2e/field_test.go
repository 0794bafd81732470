//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

func TestALargeBodyPassesWholeBothWaysAtAHostThatGetsACredential(t *testing.T) {
	t.Parallel()
	const size = 300 << 20 // past every limit on what is inspected whole
	u := newUser(t)
	u.setenv("GH_TOKEN=" + realToken)
	u.settings(impatient + "[guardrails]\ngithub = \"off\"\n" + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.CopyN(w, repeating(0), size)
			return
		}
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprintln(w, "uploaded", n, err)
	}), "github.com"))
	u.inside(fmt.Sprintf(`
		truncate -s %d big; curl -fsS -u "x:$GH_TOKEN" -T big https://github.com/acme/shop/big
		echo downloaded $(curl -fsS -u "x:$GH_TOKEN" https://github.com/acme/shop/archive/main.zip | wc -c)`, size),
	).expect(0, fmt.Sprintln("downloaded", size), fmt.Sprintln("uploaded", size, nil))
}
