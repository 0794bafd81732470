//go:build e2e

package e2e

import "testing"

func TestPublishingIsAWriteAndWithdrawingIsDestructive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, publish, published, withdraw, withdrawn string }{
		{
			name:    "npm",
			publish: "npm publish", published: "PUT /npm/shop\n",
			withdraw: "npm unpublish tiny@1.0.0", withdrawn: "/-rev/",
		},
		{
			// Without the timeout, which is an unstable option, cargo waits a minute for the index to list the crate.
			name:    "cargo",
			publish: "cargo publish --registry corp --allow-dirty --no-verify -Z publish-timeout --config publish.timeout=0", published: "PUT /cargo/api/v1/crates/new",
			withdraw: "cargo yank --registry corp tiny@1.0.0", withdrawn: "/yank",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newShopper(t, old("tiny"), young("tiny"))
			s.write("package.json", `{"name": "shop", "version": "0.1.0"}`)
			s.write(".npmrc", "//registry.example/npm/:_authToken=made-up\n")
			s.write("Cargo.toml", emptyCrate)
			const logIn = "export RUSTC_BOOTSTRAP=1 CARGO_REGISTRIES_CORP_TOKEN=made-up; "

			s.shop(logIn+c.publish, "allow").askedOnce("shop")
			contains(t, s.seen.String(), c.published)

			s.rules("[guardrails]\ndefault = \"block-destructive\"\n")
			s.shop(logIn+c.withdraw, "allow").fails(refusal).unasked()
			lacks(t, s.seen.String(), c.withdrawn)
		})
	}
}

func TestAnUploadToAPythonIndexAsks(t *testing.T) {
	t.Parallel()
	s := newShopper(t)
	s.shop("curl -sS --fail-with-body -F :action=file_upload -F protocol_version=1 -F name=shop -F version=0.1.0 -F content=@README.md "+s.origin+"/py/legacy/", "deny").
		fails(refusal).askedOnce("shop")
	lacks(t, s.seen.String(), "POST")
}
