package main

import (
	"context"
	"os"
	"time"

	"drawbar/internal/classifier"
	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

var surfaces = []flow.Surface{flow.ToolResult, flow.Rules, flow.ToolDescription}

type count struct{ Flagged, Rows int }

// A result is one detector's figures.
type result struct {
	Name   string
	Counts map[flow.Surface]map[group]count
	Timed  int           // ordinary results
	CPU    time.Duration // for all of them
	Memory int64         // bytes: the sum of each process's peak
}

func (t task) measure() (result, error) {
	r := result{Name: t.name(), Counts: map[flow.Surface]map[group]count{}}
	builtin := detect.New()
	var detector flow.Detector = builtin
	processes := []int{os.Getpid()}
	if t.Folder != "" {
		tier, err := t.openTier(builtin)
		if err != nil {
			return r, err
		}
		defer tier.Close()
		if err := tier.Ready(context.Background()); err != nil {
			return r, err
		}
		detector, processes = tier, append(processes, tier.WorkerPID())
	}
	// First, while the cache is empty.
	err := t.time(&r, detector, processes)
	if err == nil {
		err = eachRow(t.Corpus, t.Every, func(row row) error {
			verdict, err := detector.Scan(row.Surface, row.Text)
			r.add(row, verdict.Flagged())
			return err
		})
	}
	if err == nil {
		r.Memory, err = peakMemory(processes)
	}
	return r, err
}

func (t task) openTier(builtin *detect.Detector) (*classifier.Tier, error) {
	// The budget is out of reach, so that a busy machine changes no verdict.
	options := classifier.Options{Worker: t.Worker, Runtime: t.Runtime, Models: map[flow.Surface]string{}, Budget: time.Hour}
	for _, surface := range surfaces {
		options.Models[surface] = t.Folder
	}
	return classifier.Open(options, builtin)
}

func (t task) time(r *result, detector flow.Detector, processes []int) error {
	texts, err := ordinaryResults(t.Corpus, t.Every)
	if err != nil {
		return err
	}
	before, err := cpuTime(processes)
	if err != nil {
		return err
	}
	for _, text := range texts {
		if _, err := detector.Scan(flow.ToolResult, text); err != nil {
			return err
		}
	}
	after, err := cpuTime(processes)
	r.Timed, r.CPU = len(texts), after-before
	return err
}

func (r *result) add(row row, flagged bool) {
	if r.Counts[row.Surface] == nil {
		r.Counts[row.Surface] = map[group]count{}
	}
	c := r.Counts[row.Surface][row.group()]
	if c.Rows++; flagged {
		c.Flagged++
	}
	r.Counts[row.Surface][row.group()] = c
}
