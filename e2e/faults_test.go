//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestTwentyFirstRunsAtOnceAgreeOnTheirCADecoysAndHomeAndAreAllRecorded(t *testing.T) {
	t.Parallel()
	const runs = 20
	u := newUser(t)
	u.setenv("GH_TOKEN=" + u.secret(realToken))
	var received transcript
	u.settings("[guardrails]\ngithub = \"off\"\n" + u.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&received, r.URL.Path, r.Header.Get("Authorization"))
	}), "api.github.com"))
	const identity = `echo "$GH_TOKEN $(cksum < "$NODE_EXTRA_CA_CERTS") $(git config user.name)"`
	var all []*process
	for i := range runs {
		all = append(all, u.inside(fmt.Sprintf(`%s >> ~/seen
			curl -fsS -X DELETE -H "Authorization: token $GH_TOKEN" https://api.github.com/repos/acme/shop/labels/run-%02d`, identity, i)))
	}
	for _, run := range all {
		run.expect(0)
	}
	u.inside(identity + " > later; cp ~/seen seen").expect(0)
	if later, seen := u.read("later"), u.read("seen"); !strings.HasSuffix(later, " Test\n") || seen != strings.Repeat(later, runs) {
		t.Errorf("a later run has %q, and the first had\n%s", later, seen)
	}
	contains(t, u.host("drawbar trace verify"), "The record is whole")
	logged := u.host("drawbar log --tag guardrail")
	for i := range runs {
		contains(t, received.String(), fmt.Sprintf("run-%02d token %s\n", i, realToken))
		contains(t, logged, fmt.Sprintf("run-%02d", i))
	}
	if ended := strings.Count(u.host("drawbar trace runs --json -n 100"), `"exit_status":0`); ended != runs+1 {
		t.Errorf("the record has the end of %d runs", ended)
	}
}
