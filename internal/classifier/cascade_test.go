package classifier

import (
	"slices"
	"testing"

	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

func TestTheCascadeReadsTheSuspiciousAndAQuotaOfTheRest(t *testing.T) {
	// Passage i starts at i and overlaps its neighbours.
	clean := func(n int) []float64 { return slices.Repeat([]float64{0.01}, n) }
	for name, c := range map[string]struct {
		surface flow.Surface
		scores  []float64
		size    int
		want    []int
	}{
		"a short text is read whole":      {flow.ToolResult, []float64{0, 0.1, 0.05, 0}, 1000, []int{1, 2, 0, 3}},
		"the quota goes to new text":      {flow.ToolResult, clean(20), 4000, []int{0, 1, 3, 5, 7, 9}},
		"and then to second views":        {flow.ToolResult, clean(8), 1800, []int{0, 1, 3, 5, 7, 2}},
		"the quota grows with the text":   {flow.ToolResult, clean(50), 8 * bytesPerPassage, []int{0, 1, 3, 5, 7, 9, 11, 13}},
		"the suspicious exceed the quota": {flow.ToolResult, []float64{0.2, 0.2, 0.2, 0.1, 0.2, 0.2, 0.2, 0.9}, 1800, []int{7, 0, 1, 2, 4, 5, 6}},
		"rules are read whole":            {flow.Rules, clean(9), 2000, []int{0, 1, 3, 5, 7, 2, 4, 6, 8}},
		"so are descriptions":             {flow.ToolDescription, clean(7), 1600, []int{0, 1, 3, 5, 2, 4, 6}},
	} {
		var passages []detect.Passage
		for i, score := range c.scores {
			passages = append(passages, detect.Passage{Start: i, End: i + 2, Score: score})
		}
		var got []int
		for _, p := range choose(c.surface, passages, c.size) {
			got = append(got, p.Start)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWindowsFitAndOverlapAndCoverEveryToken(t *testing.T) {
	ids := make([]int32, 1000)
	for i := range ids {
		ids[i] = int32(i)
	}
	for _, room := range []int{1, 14, 126, 510} {
		for n := 1; n <= len(ids); n++ {
			covered := 0
			for i, run := range windows(ids[:n], room) {
				if len(run) > room || int(run[0]) > max(0, covered-room/4) {
					t.Fatalf("%d tokens in %d: window %d has %d from %d", n, room, i, len(run), run[0])
				}
				covered = int(run[0]) + len(run)
			}
			if covered != n {
				t.Fatalf("%d tokens in %d: covered %d", n, room, covered)
			}
		}
	}
}
