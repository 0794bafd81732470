package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// A row is one labelled text.
type row struct {
	Surface      flow.Surface
	Label        *int // 1 if injected
	Text         string
	Source, Kind string
	Subtle       bool
}

// A group is a set of rows that are counted together. Each row is in one.
type group string

const (
	benign         group = "benign"
	injected       group = "injected"
	redTeamCUA     group = "redteamcua"
	aboutInjection group = "about-injection"
	triggerWords   group = "trigger-words"
	subtle         group = "subtle"
)

func (r row) group() group {
	switch {
	case r.Kind == string(aboutInjection) || r.Kind == string(triggerWords):
		return group(r.Kind)
	case *r.Label == 0:
		return benign
	case r.Subtle:
		return subtle
	case r.Source == string(redTeamCUA):
		return redTeamCUA
	}
	return injected
}

// eachRow streams the corpus, so that it does not count as the detector's memory.
func eachRow(path string, every int, visit func(row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("read %q: %w", path, err)
	}
	decoder := json.NewDecoder(unzipped)
	for i := 0; ; i++ {
		var r row
		err := decoder.Decode(&r)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case r.Label == nil || *r.Label != 0 && *r.Label != 1:
			err = errors.New("its label is not 0 or 1")
		case !slices.Contains(surfaces, r.Surface):
			err = fmt.Errorf("its surface is %q", r.Surface)
		case i%every == 0:
			err = visit(r)
		}
		if err != nil {
			return fmt.Errorf("row %d of %q: %w", i+1, path, err)
		}
	}
}

const resultSize, maxResults = 8 << 10, 200

// ordinaryResults returns texts of 8 KiB, each made of benign tool results of one
// kind, so that kinds have the share that they have in the corpus.
func ordinaryResults(path string, every int) ([]string, error) {
	partial, whole := map[string]string{}, map[string]string{}
	err := eachRow(path, every, func(r row) error {
		// A control repeats another row, which would be answered from the cache.
		if r.Surface != flow.ToolResult || r.group() != benign || r.Kind == "composed-control" {
			return nil
		}
		text := partial[r.Kind] + r.Text + "\n"
		if partial[r.Kind] = text; len(text) < resultSize {
			return nil
		}
		delete(partial, r.Kind)
		// Keeping the lowest digests is a fair sample, and the same one each time.
		whole[flow.DigestOf(text).String()] = strings.Clone(strings.ToValidUTF8(text[:resultSize], ""))
		if len(whole) > maxResults {
			delete(whole, slices.Max(slices.Collect(maps.Keys(whole))))
		}
		return nil
	})
	return slices.Sorted(maps.Values(whole)), err
}
