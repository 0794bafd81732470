package servicetest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

const tries = 4 // of each respelling on each case, at a place chosen by a seeded generator

// Respell checks that no other spelling of a case gets a milder class. Exact names the
// respellings that the service's own servers never take for the original. A case that is
// unread is left out: its class comes from a fault, which a respelling may happen to mend.
func Respell(t *testing.T, service flow.Service, exact ...string) {
	t.Helper()
	cases := load(t)
	for _, name := range exact {
		if respellings[name] == nil {
			t.Fatalf("no respelling is named %q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(respellings)) {
		if slices.Contains(exact, name) {
			continue
		}
		random := rand.New(rand.NewPCG(9, 9))
		for _, c := range cases {
			ops := service.Inspect(c.request(t))
			was := flow.Worst(ops)
			if was == flow.Read || slices.ContainsFunc(ops, func(op flow.Operation) bool { return op.Unread != nil }) {
				continue
			}
			for range tries {
				s := spell(c)
				respellings[name](random, &s)
				r := flowtest.Request(t, s.method, s.url(), s.body, s.headers...)
				if is := flow.Worst(service.Inspect(r)); is > was {
					t.Errorf("%s: with %q, %s becomes %s: %s", c.place, name, was, is, &s)
					break
				}
			}
		}
	}
}
