// Package scan runs a detector over files and over JSON lines, for `drawbar scan`.
//
// Output is in a stable order and safe for a terminal, and whatever was not read is
// counted and said. Start with [Paths] or [JSONL].
package scan

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"drawbar/internal/flow"
)

// Options adjust [Paths].
type Options struct {
	JSON bool // one JSON object a line for each file that is not clean, in place of text
}

// A Summary counts files. Flagged and Review are among the Scanned.
type Summary struct {
	Scanned int
	Flagged int // with a signal of high severity
	Review  int // with signals of medium severity only
	Skipped int // binary
	Passed  int // links that lead out of the tree or nowhere, and pipes, sockets and devices
	Unread  int // should have been scanned, and could not be
}

func (s Summary) String() string {
	noun := "files"
	if s.Scanned == 1 {
		noun = "file"
	}
	text := fmt.Sprintf("%d %s scanned: %d flagged, %d to review", s.Scanned, noun, s.Flagged, s.Review)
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

func (s *Summary) count(outcome status) {
	switch outcome {
	case clean:
		s.Scanned++
	case flagged:
		s.Scanned++
		s.Flagged++
	case review:
		s.Scanned++
		s.Review++
	case binary:
		s.Skipped++
	case passed:
		s.Passed++
	default:
		s.Unread++
	}
}

// A status is what became of a file.
type status string

const (
	clean   status = "clean"
	flagged status = "flagged"
	review  status = "review"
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
	format := result.text
	if opts.JSON {
		format = result.json
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var summary Summary
	for pending := range start(ctx, d, paths) {
		r := <-pending
		summary.count(r.status)
		if report := format(r); report != "" {
			if _, err := io.WriteString(out, report); err != nil {
				return summary, fmt.Errorf("write report: %w", err)
			}
		}
	}
	return summary, ctx.Err()
}

// start scans in parallel, and delivers the promise of each result in the walk's order.
func start(ctx context.Context, d flow.Detector, paths []string) <-chan chan result {
	queue := make(chan chan result, backlog)
	workers := make(chan struct{}, runtime.GOMAXPROCS(0))
	go func() {
		defer close(queue)
		for r := range walk(paths) {
			if ctx.Err() != nil {
				return
			}
			pending := make(chan result, 1)
			select {
			case queue <- pending:
			case <-ctx.Done():
				return
			}
			workers <- struct{}{}
			go func() {
				defer func() { <-workers }()
				if r.status == "" {
					r = scanFile(d, r)
				}
				pending <- r
			}()
		}
	}()
	return queue
}
