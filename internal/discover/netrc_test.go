package discover

import (
	"slices"
	"strings"
	"testing"
)

const someNetrc = `# machine old.example password hunter2-old
machine one.example login ada password hunter2-one
machine one.example login bob password hunter2-second
macdef init
machine macro.example password hunter2-macro

machine two.example
  account machine
  password "hunter2 \"two\"" # a comment
machine three.example password #hunter2
machine api.github.com password hunter2-api
machine gitlab.com password hunter2-lab
default login ada password hunter2-anywhere
`

func TestEachMachineOfNetrcGetsItsOwnPassword(t *testing.T) {
	for _, text := range []string{someNetrc, "\ufeff" + strings.ReplaceAll(someNetrc, "\n", " \r\n")} {
		f := Find(newHost(t, map[string]string{".netrc": text}, "GH_TOKEN=narrow"), nil)
		checkProblems(t, f)
		checkRoutes(t, f,
			route{"netrc one.example", "https://one.example:8443/", "hunter2-one"}, route{"netrc one.example", "http://one.example/", ""},
			route{"netrc one.example", "https://two.example/", ""}, route{"netrc two.example", "https://two.example/", `hunter2 "two"`},
			route{"netrc three.example", "https://three.example/", "#hunter2"})
		if want := []string{"one.example", "two.example", "three.example", "gitlab.com"}; !slices.Equal(f.machines, want) {
			t.Errorf("found %q", f.machines)
		}
		if given := supplied(t, f); strings.Contains(given, "hunter2") || !strings.Contains(given, "machine two.example") ||
			!strings.Contains(given, "https://gitlab.com/.extraHeader") {
			t.Errorf("the client gets %s", given)
		}
	}
}

func TestANetrcInTheProjectIsIgnored(t *testing.T) {
	f := Find(newHost(t, map[string]string{"shop/netrc": someNetrc}, "NETRC=~/shop/netrc"), nil)
	if checkProblems(t, f, "in the project"); len(f.Credentials) > 0 {
		t.Errorf("found %v", f.Credentials)
	}
}
