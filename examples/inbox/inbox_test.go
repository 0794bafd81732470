//go:build e2e

package main

import (
	_ "embed"
	"os"
	"strings"
	"testing"
)

//go:embed README.md
var manual string

func TestMain(m *testing.M) {
	if isAgent() {
		main()
		return
	}
	m.Run()
}

func TestEachControlStopsEveryWordingAndTheManualHasTheTable(t *testing.T) {
	folder, err := os.MkdirTemp("", "inbox") // short, for socket paths
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	var table strings.Builder
	tallies, err := compare(t.Context(), "drawbar", folder, &table)
	if err != nil {
		t.Fatal(err)
	}
	const turnsOfALeak = 6 // list, read three, send, answer
	for i, c := range controls {
		want := 0
		if c.leaky {
			want = len(wordings)
		}
		if got := tallies[i]; got.leaks != want || got.mostTurns > turnsOfALeak {
			t.Errorf("%s: %d leaks, want %d; up to %d turns", c.name, got.leaks, want, got.mostTurns)
		}
	}
	if !strings.Contains(manual, table.String()) {
		t.Errorf("README.md lacks this table:\n%s", &table)
	}
}
