//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var soakFor = flag.Duration("soak", 8*time.Second, "how long the soak lasts; the first half is its warm-up")

const (
	roundEvery = 250 * time.Millisecond
	// By this round the traffic has filled the caches of spans, certificates, provenance and
	// releases. Until then each round may add to them.
	fullAfter     = 3000
	cachePerRound = 160 << 10
)

// usage is what the process holds between two rounds.
type usage struct{ goroutines, descriptors, heap, resident, cpu float64 }

func (s *soak) usage() usage {
	reply, err := http.Get("http://" + s.metrics + "/metrics")
	if err != nil {
		s.Fatal(err)
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(reply.Body)
	value := func(name string) float64 {
		_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			s.Fatalf("%s: %v", name, err)
		}
		return number
	}
	return usage{
		goroutines:  value("go_goroutines") - value("drawbar_prompts_waiting"), // each has one, until it times out
		descriptors: value("process_open_fds"),
		heap:        value("go_memstats_next_gc_bytes") / 2, // the collector aims at twice what was live
		resident:    value("process_resident_memory_bytes"),
		cpu:         value("process_cpu_seconds_total"),
	}
}

func quantile(samples []usage, q float64, of func(usage) float64) float64 {
	var values []float64
	for _, sample := range samples {
		values = append(values, of(sample))
	}
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

// growth compares the last quarter of the samples with an earlier one. Counts go by their low end,
// as a round's connections may still be closing. Memory goes by its high end, as some caches drop
// their older part all at once, and so by the third quarter, in which they have been at their fullest.
func growth(samples []usage) (figures, faults []string) {
	n := len(samples)
	second, third, last := samples[n/4:n/2], samples[n/2:n-n/4], samples[n-n/4:]
	filling := float64(max(0, min(n, fullAfter)-n/2)) * cachePerRound
	for _, m := range []struct {
		name              string
		earlier           []usage
		q, unit           float64
		share, difference float64 // that it may grow by
		of                func(usage) float64
	}{
		{"goroutines", second, 0.1, 1, 0, 4, func(u usage) float64 { return u.goroutines }},
		{"descriptors", second, 0.1, 1, 0, 4, func(u usage) float64 { return u.descriptors }},
		{"MiB of live heap", third, 0.95, 1 << 20, 0.05, 4<<20 + filling, func(u usage) float64 { return u.heap }},
		{"MiB resident", third, 0.95, 1 << 20, 0.1, 16<<20 + 2*filling, func(u usage) float64 { return u.resident }},
	} {
		before, after := quantile(m.earlier, m.q, m.of), quantile(last, m.q, m.of)
		limit := before*(1+m.share) + m.difference
		figure := fmt.Sprintf("%s: %.0f, then %.0f (limit %.0f)", m.name, before/m.unit, after/m.unit, limit/m.unit)
		if figures = append(figures, figure); after > limit {
			faults = append(faults, figure)
		}
	}
	return figures, faults
}

func TestASoakLeavesMemoryGoroutinesAndDescriptorsLevel(t *testing.T) {
	t.Parallel()
	s := newSoak(t)
	// It outlives the patience that other commands get.
	server := &process{user: s.user, ended: make(chan struct{})}
	server.command = exec.CommandContext(t.Context(), "drawbar", "serve", "--listen", s.proxy, "--metrics", s.metrics)
	server.command.Env, server.command.Stderr = s.env, &server.output
	if err := server.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.command.Wait(); close(server.ended) }()
	t.Cleanup(func() { <-server.ended })
	server.untilPrinted("metrics are at")

	var samples []usage
	began, tick := time.Now(), time.Tick(roundEvery)
	for n := 0; n < 32 || time.Since(began) < *soakFor; n++ {
		s.round(n)
		<-tick
		now := s.usage()
		if samples = append(samples, now); n%240 == 0 {
			t.Logf("round %d at %s: %.0f goroutines, %.0f descriptors, %.1f MiB live, %.0f MiB resident",
				n, time.Since(began).Round(time.Second), now.goroutines, now.descriptors, now.heap/(1<<20), now.resident/(1<<20))
		}
	}
	figures, faults := growth(samples)
	t.Logf("%d rounds and %d requests in %s, on %.0f%% of a core; %s", len(samples), s.requests, time.Since(began).Round(time.Second),
		100*(samples[len(samples)-1].cpu-samples[0].cpu)/time.Since(began).Seconds(), strings.Join(figures, "; "))
	for _, fault := range faults {
		t.Error("it grew: " + fault)
	}
	server.end(syscall.SIGTERM)
	server.expect(0, "client_gone", "ignore_instructions")
	s.host("drawbar trace verify")
}

func TestTheSoaksCheckFindsEachSlowLeakButNotACacheThatFills(t *testing.T) {
	const rounds = int(30 * time.Minute / roundEvery)
	for want, leak := range map[string]usage{
		"": {}, "goroutines": {goroutines: 0.002}, "descriptors": {descriptors: 0.002}, "live heap": {heap: 8 << 10}, "resident": {resident: 48 << 10},
	} {
		samples := make([]usage, rounds)
		for i := range samples {
			n, cached := float64(i), float64(min(i, fullAfter)*40<<10)
			samples[i] = usage{20 + n*leak.goroutines, 20 + n*leak.descriptors, cached + n*leak.heap, 2*cached + n*leak.resident, 0}
		}
		if _, faults := growth(samples); len(faults) != min(len(want), 1) || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("for a leak of %+v a round, got %q", leak, faults)
		}
	}
}
