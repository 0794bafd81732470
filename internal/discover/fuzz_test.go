package discover

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func FuzzANetrcPasswordStaysWithItsMachine(f *testing.F) {
	f.Add(someNetrc, "ada", "made-up")
	f.Add("macdef init\nmachine", `" machine other.example`, `\" password #`)
	quote := strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace
	f.Fuzz(func(t *testing.T, rest, login, password string) {
		oneLine := strings.NewReplacer("\n", " ").Replace
		want := machine{"one.example", oneLine(login), oneLine(password)}
		entry := fmt.Sprintf("machine %s login \"%s\"\r\n password \"%s\"\ndefault\n", want.name, quote(want.login), quote(want.password))
		if got := parseNetrc(entry + rest); len(got) < 2 || got[0] != want {
			t.Errorf("%q was read as %q", entry+rest, got)
		}
	})
}

func FuzzOnlyARegistryLineOfNPMRCNamesARegistry(f *testing.F) {
	f.Add("registry=https://mirror.example/npm/\n@acme:registry = https://acme.example\n")
	f.Add("; registry=https://old.example\n//mirror.example/:_authToken=https://made.up\nregistry=https://${HOST}/\n")
	addresses := func(text string) (found []string) {
		for _, match := range npmrcRegistry().FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return found
	}
	f.Fuzz(func(t *testing.T, text string) {
		var byLine []string
		for line := range strings.Lines(text) {
			key, value, _ := strings.Cut(line, "=")
			key = strings.TrimRight(key, " ")
			for _, address := range addresses(line) {
				scoped := strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
				if key != "registry" && !scoped || strings.Trim(value, " \t\r\n\f") != address || strings.Contains(address, "$") {
					t.Errorf("%q names %q", line, address)
				}
				byLine = append(byLine, address)
			}
		}
		if got := addresses(strings.ReplaceAll(text, "\n", " \r\n")); !slices.Equal(got, byLine) {
			t.Errorf("saved with CRLF, %q names %q, want %q", text, got, byLine)
		}
	})
}

func FuzzAGitHelpersLastWordIsTakenWhole(f *testing.F) {
	f.Add("protocol=https\nusername=old\npassword=old\npassword_expiry_utc=-1", "ada", " made=up ", uint32(1900000000))
	f.Fuzz(func(t *testing.T, before, user, password string, expiry uint32) {
		oneLine := strings.NewReplacer("\n", " ", "\r", " ").Replace
		user, password, seconds := oneLine(user), oneLine(password), int64(expiry)+1
		text := fmt.Appendf(nil, "%s\nusername=%s\r\npassword=%s\npassword_expiry_utc=%d\nhost=git.example\n", before, user, password, seconds)
		if got := parseGitAnswer(text); got.user != user || got.password != password || got.expiry.Unix() != seconds {
			t.Errorf("%q was read as %v", text, got)
		}
	})
}
