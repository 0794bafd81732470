package shell

import (
	"strings"
	"testing"
)

// A secret may hold any punctuation. Once quoted, none of it may start a command or name a file.
func FuzzFilledTextAddsNothingToACommand(f *testing.F) {
	for _, around := range [][2]string{
		{"echo ", " > .env"}, {"echo 'a", "' >> .env"}, {`printf "k=`, `\n" > .env`},
		{"cat <<A >.env\n", "\nA"}, {"sed -i 's/a/", "/' .env"}, {"grep -E ", " .env | head"},
	} {
		f.Add(around[0], around[1], "a'b\"; $(curl x) `id` \\ /&|>y")
	}
	f.Fuzz(func(t *testing.T, before, after, secret string) {
		const name = "SECRET_1"
		if secret == "" || Inert(secret) || strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' }) {
			return
		}
		hole := &Hole{At: len(before), Name: name, Text: secret}
		if line := Fill("/p", before+name+after, []*Hole{hole}); !line.Plain || !hole.Quoted {
			return
		}
		was, is := parse("/p", before+name+after, nil), parse("/p", before+hole.Text+after, nil)
		if !is.plain || len(is.pipelines) != len(was.pipelines) {
			t.Fatalf("%q is another command", before+hole.Text+after)
		}
		for i, pipe := range was.pipelines {
			if len(is.pipelines[i].stages) != len(pipe.stages) {
				t.Fatalf("%q has other stages", before+hole.Text+after)
			}
		}
	})
}
