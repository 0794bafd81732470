package policy

import "testing"

func TestPackagePatterns(t *testing.T) {
	patterns := Packages{"@acme/*", "pypi:Acme_*", "left-pad@1.3.0", "@one/a@2.*", "go:corp.example/*/lib@1.0.0"}
	for c, want := range map[[3]string]bool{
		{"npm", "@acme/a", ""}:                   true,
		{"npm", "@acme-evil/a", "1.0.0"}:         false,
		{"pypi", "acme.tools", "1"}:              true,
		{"pypi", "acmetools", "1"}:               false,
		{"npm", "acme-tools", "1.0.0"}:           false,
		{"npm", "left-pad", "1.3.0"}:             true,
		{"npm", "left-pad", "1.3.01"}:            false,
		{"npm", "left-pad", ""}:                  false,
		{"npm", "@one/a", "2.1.0"}:               true,
		{"go", "corp.example/a/b/lib", "v1.0.0"}: true,
		{"go", "corp.example/lib", "v1.0.0"}:     false,
	} {
		if got := patterns.Match(c[0], c[1], c[2]); got != want {
			t.Errorf("%q: %v", c, got)
		}
	}
}
