package advisory

import (
	"sync"
	"time"
)

const (
	// An install is taken to be over when nothing was asked for this long.
	installPause  = 30 * time.Second
	longestOutage = 5 * time.Minute
)

// outage repeats a failure for the rest of an install, whose every package would otherwise wait for its own.
type outage struct {
	mu          sync.Mutex
	cause       error
	began, last time.Time
}

func (o *outage) begin(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cause, o.began, o.last = cause, time.Now(), time.Now()
}

func (o *outage) err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.last) > installPause || time.Since(o.began) > longestOutage {
		o.cause = nil
	}
	o.last = time.Now()
	return o.cause
}
