package seatbelt

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyARefusalOfWhatWorksOutsideProvesAWall(t *testing.T) {
	there, gone := Attempt{Act: Read, Target: os.DevNull}, Attempt{Act: Read, Target: filepath.Join(t.TempDir(), "gone")}
	if err := Judge([]Attempt{there}, []Outcome{{Errno: syscall.EPERM}}); err != nil {
		t.Errorf("a refusal: %v", err)
	}
	for name, c := range map[string]struct {
		attempt Attempt
		inside  []Outcome
	}{
		"no answer":       {there, nil},
		"an empty answer": {there, []Outcome{{}}},
		"a timeout":       {there, []Outcome{{Errno: syscall.ETIMEDOUT}}},
		"a closed port":   {there, []Outcome{{Errno: syscall.ECONNREFUSED}}},
		"missing bait":    {gone, []Outcome{gone.Try()}},
	} {
		if err := Judge([]Attempt{c.attempt}, c.inside); err == nil || !strings.Contains(err.Error(), "inconclusive") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
