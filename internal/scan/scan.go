// Package scan runs a detector over files and over JSON lines, for `drawbar scan`.
//
// Output is in a stable order and safe for a terminal, and whatever was not read is
// counted and said. Start with [Paths], [JSONL] or [Trust].
package scan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/trust"
)

// Options adjust [Paths].
type Options struct {
	JSON    bool   // one JSON object a line for each file that is not clean, in place of text
	SARIF   bool   // one SARIF 2.1.0 log at the end, in place of either
	Version string // Drawbar's, for that log

	Trusted *trust.List // its files are counted and not scanned

	Progress io.Writer // a terminal, if progress is to be shown
	Width    int       // its columns; 0 means 80
}

// A Summary counts files. Review is among the Scanned, and Flagged among those or the Unread.
type Summary struct {
	Scanned int `json:"scanned"`
	Flagged int `json:"flagged"` // with a signal of high severity
	Review  int `json:"review"`  // with signals of medium severity only
	Trusted int `json:"trusted"`
	Skipped int `json:"binary"`
	Passed  int `json:"passed"` // links that lead out of the tree or nowhere, and pipes, sockets and devices
	Unread  int `json:"unread"` // should have been scanned, and could not be
}

func (s Summary) String() string {
	text := fmt.Sprintf("%s scanned: %d flagged, %d to review", plain.Count(s.Scanned, "file"), s.Flagged, s.Review)
	if s.Trusted > 0 {
		text += fmt.Sprintf("; %d trusted", s.Trusted)
	}
	if s.Skipped > 0 {
		text += fmt.Sprintf("; %d skipped as binary", s.Skipped)
	}
	if s.Passed > 0 {
		text += fmt.Sprintf("; %d passed over (links and special files)", s.Passed)
	}
	if s.Unread > 0 {
		text += fmt.Sprintf("; %d could not be read", s.Unread)
	}
	return text
}

func (s *Summary) count(r result) {
	switch r.status {
	case clean:
		s.Scanned++
	case flagged:
		s.Scanned++
		s.Flagged++
	case review:
		s.Scanned++
		s.Review++
	case trusted:
		s.Trusted++
	case binary:
		s.Skipped++
	case passed:
		s.Passed++
	default:
		s.Unread++
		if r.verdict.Flagged() { // in the part that was read
			s.Flagged++
		}
	}
}

// A status is what became of a file.
type status string

const (
	clean   status = "clean"
	flagged status = "flagged"
	review  status = "review"
	trusted status = "trusted"
	binary  status = "binary"
	passed  status = "passed"
	unread  status = "unread"
)

// A result is the outcome for one path. It has no status while the file awaits its scan.
type result struct {
	path    string
	surface flow.Surface
	status  status
	reason  string // why it was passed over or not read
	verdict flow.Verdict
}

// backlog is how many files may be finished while an earlier one is not.
const backlog = 256

// Paths scans files and folders, or the current folder if there are none, and writes
// what it finds to out. It leaves the summary for the caller to print. A file that
// cannot be read is reported and counted; an error means that the scan was cut short.
func Paths(ctx context.Context, d flow.Detector, paths []string, out io.Writer, opts Options) (Summary, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	files, bar := walk(paths), progress{terminal: opts.Progress, width: cmp.Or(opts.Width, 80)}
	if bar.terminal != nil {
		all := slices.Collect(files)
		files, bar.total = slices.Values(all), len(all)
	}
	defer bar.erase()
	write := func(report string) error {
		if report == "" {
			return nil
		}
		bar.erase()
		if _, err := io.WriteString(out, report); err != nil {
			return fmt.Errorf("write report: %w", err)
		}
		return nil
	}

	var summary Summary
	var log sarifLog
	for file := range start(ctx, files, func(r result) result { return scanFile(d, opts.Trusted, r) }) {
		r := bar.await(file)
		summary.count(r)
		var err error
		switch {
		case opts.SARIF:
			log.add(r)
		case opts.JSON:
			err = write(r.json())
		default:
			err = write(r.text())
		}
		if err != nil {
			return summary, err
		}
	}
	if opts.SARIF && ctx.Err() == nil { // a part of a log would pass for the whole
		return summary, write(safeJSON(log.document(opts.Version, summary)) + "\n")
	}
	return summary, ctx.Err()
}
