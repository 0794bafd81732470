package scan

import (
	"context"
	"iter"
	"runtime"
)

// A pending is the promise of a result.
type pending struct {
	path   string
	result chan result
}

// start scans in parallel, and delivers the promises in the order of files.
func start(ctx context.Context, files iter.Seq[result], scan func(result) result) <-chan pending {
	queue := make(chan pending, backlog)
	workers := make(chan struct{}, runtime.GOMAXPROCS(0))
	go func() {
		defer close(queue)
		for r := range files {
			if ctx.Err() != nil {
				return
			}
			file := pending{r.path, make(chan result, 1)}
			select {
			case queue <- file:
			case <-ctx.Done():
				return
			}
			workers <- struct{}{}
			go func() {
				defer func() { <-workers }()
				if r.status == "" {
					r = scan(r)
				}
				file.result <- r
			}()
		}
	}()
	return queue
}
