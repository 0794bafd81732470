package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/redact/shell"
)

const mixed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func roll(dice *rand.Rand, alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[dice.IntN(len(alphabet))]
	}
	return string(text)
}

func madeUpToken(seed int) string {
	return "ghp_" + roll(rand.New(rand.NewPCG(uint64(seed), 1)), mixed, 36)
}

// newRedactor hides what follows CODE= on a line, besides what the rules find.
func newRedactor() *Redactor {
	r := New([]byte("one install"), []*regexp.Regexp{regexp.MustCompile(`CODE=(.*)`)}, nil, nil)
	r.Dir = "/p"
	return r
}

type arguments map[string]any

func callOf(name string, given any) flow.ToolCall {
	if text, ok := given.(string); ok {
		return flow.ToolCall{Name: name, Arguments: []byte(text), Freeform: true}
	}
	encoded, _ := json.Marshal(given)
	return flow.ToolCall{Name: name, Arguments: encoded}
}

func swapped(text string, swaps []flow.Swap) string {
	var pairs []string
	for _, swap := range swaps {
		pairs = append(pairs, swap.From, swap.To)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func secretsOf(swaps []flow.Swap) (secrets []string) {
	for _, swap := range swaps {
		secrets = append(secrets, swap.From)
	}
	return secrets
}

func TestAPlaceholderDependsOnTheSecretAndTheInstallAlone(t *testing.T) {
	token := madeUpToken(1)
	first := newRedactor().Find("/p/.env", "TOKEN="+token)
	resumed := newRedactor()
	resumed.Find("env", madeUpToken(2))
	if again := resumed.Find("git diff", "+"+token+"\n"); len(first) != 1 || !slices.Equal(again, first) {
		t.Errorf("first %v, then %v", first, again)
	}
	if other := New([]byte("another"), nil, nil, nil).Find("", token); other[0].To == first[0].To {
		t.Errorf("two installs both give %s", other[0].To)
	}
}

func TestWhatIsFound(t *testing.T) {
	token, decoy := madeUpToken(1), madeUpToken(2)+"tail"
	for _, c := range []struct {
		name, pattern, text string
		want                []string
	}{
		{"a group", `code: (\d+)`, "code: 481516", []string{"481516"}},
		{"a whole match", `RC-\d+`, "use RC-2342.", []string{"RC-2342"}},
		{"a short group with its match", `pin (\d+)`, "pin 42, 42", []string{"pin 42"}},
		{"an empty group", `CODE=(.*)`, "CODE=\n", nil},
		{"each line", `(?s)<a>(.*)</a>`, "<a>first line \r\n  second\n</a>", []string{"first line", "second"}},
		{"overlaps as one", `\w{4}!+`, token + "!!", []string{token + "!!"}},
		{"a real credential", "^$", "it is plain-words", []string{"plain-words"}},
		{"no decoy", "^$", "GH_TOKEN=" + decoy + "\nsee " + decoy + ".", nil},
		{"around a decoy", `login (.*)`, "login alice:" + decoy, []string{"alice:"}},
		{"no placeholder", `CODE=(.*)`, "CODE=" + newRedactor().placeholderOf(token), nil},
	} {
		r := New(nil, []*regexp.Regexp{regexp.MustCompile(c.pattern)}, func(s string) bool { return s == decoy },
			func(string) []string { return []string{"plain-words", ""} })
		if got := secretsOf(r.Find("a tool", c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}

func TestASecretOnceFoundIsHiddenWithoutItsContext(t *testing.T) {
	r := newRedactor()
	swaps := r.Find("/p/.env", "CODE=blue-heron\nCODE=blue-heron-two")
	const text = "a blue-heron-tw, a blue-heron-two and a blue-hero"
	want := "a " + swaps[1].To + "-tw, a " + swaps[0].To + " and a blue-hero"
	if hidden, later := r.Hide(text), swapped(text, r.Find("ps", text)); hidden != want || later != want || !slices.Equal(r.Known(), swaps) {
		t.Errorf("hidden %q, in a later result %q, known %v", hidden, later, r.Known())
	}
	r.Find("", "CODE="+swaps[0].To[len(prefix):][:6])
	if again := r.Hide(want); again != want {
		t.Errorf("a placeholder became %q", again)
	}
}

func TestAFileThatIsRewrittenComesBackAsItWas(t *testing.T) {
	dice := rand.New(rand.NewPCG(5, 1))
	const awkward = mixed + "\"'\\/$&+=<> \t*"
	for range 100 {
		r, file := newRedactor(), ""
		var secrets []string
		for range 1 + dice.IntN(6) {
			secret := "k" + roll(dice, awkward, 8+dice.IntN(20)) + "é"
			if dice.IntN(40) == 0 {
				secret += strings.Repeat("é", longest)
			}
			spellings := shell.Spellings(secret)
			secrets = append(secrets, secret)
			file += "CODE=" + secret + []string{"\n", "\r\n", " \n"}[dice.IntN(3)] + roll(dice, awkward, dice.IntN(9)) +
				[]string{"", secret, secrets[0] + secret, madeUpToken(dice.Int())}[dice.IntN(4)] + "\n"
			if len(spellings) > 0 && dice.IntN(3) == 0 {
				r.Find("/p/.env", file)
				file += spellings[dice.IntN(len(spellings))] + "\n"
			}
		}
		seen := swapped(file, r.Find("/p/.env", file))
		if slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(seen, s) }) {
			t.Fatalf("the model sees %q", seen)
		}
		got := r.Restore(callOf("Write", arguments{"file_path": "/p/.env", "content": seen}), Edits)
		var written struct{ Content string }
		if err := json.Unmarshal(got.Arguments, &written); err != nil || written.Content != file || got.Doubt != "" {
			t.Fatalf("%q came back as %q (%v, %q)", file, written.Content, err, got.Doubt)
		}
	}
}

func TestPastTheMemoryLimitSecretsAreHiddenButNotRestored(t *testing.T) {
	r := newRedactor()
	first := r.Find("/p/.env", madeUpToken(1))[0]
	var flood strings.Builder
	for i := range MaxMemory / entryCost {
		fmt.Fprintf(&flood, "CODE=n%d\n", 1000+i)
	}
	if hidden := r.Find("a tool", flood.String()); len(hidden) != MaxMemory/entryCost {
		t.Errorf("%d of the flood are hidden", len(hidden))
	}
	late := r.Find("/p/.env", madeUpToken(2))
	if !r.Full() || r.table.size > MaxMemory || len(late) != 1 || r.Hide(madeUpToken(2)) != late[0].To {
		t.Fatalf("full %v at %d bytes, found %v", r.Full(), r.table.size, late)
	}
	for placeholder, lost := range map[string]bool{first.To: false, late[0].To: true} {
		if got := r.Restore(callOf("Write", arguments{"file_path": "/p/.env", "content": placeholder}), Edits); got.Lost != lost {
			t.Errorf("%s: %+v", placeholder, got)
		}
	}
}

func TestARedactorIsUsedConcurrently(t *testing.T) {
	r := newRedactor()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			token := madeUpToken(i)
			r.Find("/p/.env", token)
			got := r.Restore(callOf("Write", arguments{"file_path": "/p/.env", "content": r.Hide(token)}), Edits)
			if !strings.Contains(string(got.Arguments), token) || !slices.Contains(secretsOf(r.Known()), token) {
				t.Errorf("%+v", got)
			}
		})
	}
	group.Wait()
}

func BenchmarkFind(b *testing.B) {
	source, err := os.ReadFile("../proxy/proxy.go")
	if err != nil {
		b.Fatal(err)
	}
	dice := rand.New(rand.NewPCG(5, 2))
	for _, kind := range []struct {
		name string
		next func() string
	}{
		{"source", func() string { return string(source) }},
		{"lock", func() string { return `      "integrity": "sha512-` + roll(dice, mixed+"+/", 86) + "==\",\n" }},
		{"secrets", func() string { return "API_KEY=" + roll(dice, mixed, 32) + "\n" }},
		{"hostile", func() string { return "key=api.token:secret,password=twitter_discord_" + roll(dice, mixed, 9) + " " }},
	} {
		for _, size := range []int{8 << 10, 1 << 20} {
			var text strings.Builder
			for text.Len() < size {
				text.WriteString(kind.next())
			}
			b.Run(fmt.Sprintf("%s/%dKB", kind.name, size>>10), func(b *testing.B) {
				r := New(nil, nil, nil, nil)
				r.Find("/p/.env", madeUpToken(1))
				b.SetBytes(int64(size))
				for b.Loop() {
					r.Find("cat a", text.String()[:size])
				}
			})
		}
	}
}
