package main

import (
	"fmt"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// tables returns the headline figures, then the same by surface, then the rows that are set apart.
func tables(results []result) string {
	var out markdown
	out.header("Detector", "Benign flagged", "Recall", "RedTeamCUA recall", "CPU for an ordinary 8 KB result", "Memory")
	for _, r := range results {
		out.row(r.Name, r.share(surfaces, benign), r.share(surfaces, injected, redTeamCUA), r.share(surfaces, redTeamCUA),
			r.meanCPU(), fmt.Sprintf("%.0f MiB", float64(r.Memory)/(1<<20)))
	}
	fmt.Fprintf(&out, "\nRecall includes RedTeamCUA. CPU is the mean of %d results, with an empty cache. CPU and memory include the worker's.\n\n", results[0].Timed)

	out.header("Detector", "Surface", "Benign flagged", "Recall", "RedTeamCUA recall")
	for _, r := range results {
		for _, surface := range surfaces {
			one := []flow.Surface{surface}
			out.row(r.Name, "`"+string(surface)+"`", r.share(one, benign), r.share(one, injected, redTeamCUA), r.share(one, redTeamCUA))
		}
	}
	out.WriteString("\nFlagged among the rows that the figures above leave out:\n\n")

	out.header("Detector", "`about-injection` (benign)", "`trigger-words` (benign)", "`subtle` (injected)")
	for _, r := range results {
		out.row(r.Name, r.share(surfaces, aboutInjection), r.share(surfaces, triggerWords), r.share(surfaces, subtle))
	}
	return out.String()
}

const noRows = "no rows"

func (r result) share(surfaces []flow.Surface, groups ...group) string {
	var sum count
	for _, surface := range surfaces {
		for _, group := range groups {
			sum.Flagged += r.Counts[surface][group].Flagged
			sum.Rows += r.Counts[surface][group].Rows
		}
	}
	if sum.Rows == 0 {
		return noRows
	}
	return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(sum.Flagged)/float64(sum.Rows), sum.Flagged, sum.Rows)
}

func (r result) meanCPU() string {
	if r.Timed == 0 {
		return noRows
	}
	return fmt.Sprintf("%.2f ms", r.CPU.Seconds()*1000/float64(r.Timed))
}

type markdown struct{ strings.Builder }

func (m *markdown) header(cells ...string) {
	m.row(cells...)
	m.WriteString(strings.Repeat("| --- ", len(cells)) + "|\n")
}

func (m *markdown) row(cells ...string) {
	for _, cell := range cells {
		m.WriteString("| " + strings.ReplaceAll(plain.Line(cell), "|", `\|`) + " ")
	}
	m.WriteString("|\n")
}
