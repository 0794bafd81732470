package classifier

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/plain"
)

// patience holds the times after which a worker is given up, and tried again.
type patience struct {
	load, batch              time.Duration
	firstPause, longestPause time.Duration
}

var defaultPatience = patience{load: 2 * time.Minute, batch: time.Minute, firstPause: 250 * time.Millisecond, longestPause: time.Minute}

// worthWaiting is the longest pause that a batch sits out. In a longer one it fails at once.
const worthWaiting = 500 * time.Millisecond

var errClosed = errors.New("the model tier is closed")

// A supervisor keeps one worker running, and gives it batches in the order they come.
type supervisor struct {
	program  string
	setup    wire.Setup
	patience patience

	jobs   chan job
	life   context.Context
	cancel context.CancelFunc
	done   chan struct{}
	pid    atomic.Int64

	// The rest belongs to the loop.
	process *process
	failure error         // the last one
	pause   time.Duration // after the next one
	retryAt time.Time
}

type job struct {
	batch  wire.Batch
	result chan result
}

type result struct {
	logits [][]float32
	err    error
}

func supervise(program string, setup wire.Setup, patience patience) *supervisor {
	s := &supervisor{program: program, setup: setup, patience: patience, jobs: make(chan job), done: make(chan struct{})}
	s.life, s.cancel = context.WithCancel(context.Background())
	go s.loop()
	return s
}

// classify returns a row of logits for each sequence. If ctx ends first the
// batch is left to finish, since a slow worker is not a broken one.
func (s *supervisor) classify(ctx context.Context, batch wire.Batch) ([][]float32, error) {
	j := job{batch, make(chan result, 1)}
	for jobs := s.jobs; ; jobs = nil {
		select {
		case jobs <- j:
		case r := <-j.result:
			return r.logits, r.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-s.life.Done():
			return nil, errClosed
		}
	}
}

func (s *supervisor) close() {
	s.cancel()
	<-s.done
}

func (s *supervisor) loop() {
	defer close(s.done)
	defer s.drop()
	s.start()
	for {
		var ended <-chan struct{}
		if s.process != nil {
			ended = s.process.ended
		}
		select {
		case j := <-s.jobs:
			logits, err := s.run(j.batch)
			j.result <- result{logits, err}
		case <-ended:
			s.fail(s.process.death())
		case <-s.life.Done():
			return
		}
	}
}

// run gives a batch a second worker if the first one dies, so that one crash leaves no gap.
func (s *supervisor) run(batch wire.Batch) ([][]float32, error) {
	for range 2 {
		if wait := time.Until(s.retryAt); s.process == nil && wait <= worthWaiting {
			time.Sleep(wait)
			s.start()
		}
		if s.process == nil {
			break
		}
		reply, err := s.process.exchange(batch, s.patience.batch)
		if err == nil && reply.Error == "" && len(reply.Logits) != len(batch.Sequences) {
			err = fmt.Errorf("the model worker gave %d answers for %d sequences", len(reply.Logits), len(batch.Sequences))
		}
		if err == nil {
			s.pause = 0
			return reply.Logits, refusal(reply)
		}
		if s.fail(err); errors.Is(err, errHung) {
			break // whoever asked has stopped waiting
		}
	}
	return nil, s.failure
}

func (s *supervisor) start() {
	var (
		reply wire.Reply
		err   error
	)
	if s.process, err = startProcess(s.life, s.program); err == nil {
		s.pid.Store(int64(s.process.cmd.Process.Pid))
		reply, err = s.process.exchange(s.setup, s.patience.load)
	}
	if err = errors.Join(err, refusal(reply)); err != nil {
		s.fail(err)
	}
}

// fail drops the worker. The first failure in a row costs no pause, and later ones double it.
func (s *supervisor) fail(err error) {
	s.drop()
	s.failure, s.retryAt = err, time.Now().Add(s.pause)
	s.pause = min(max(2*s.pause, s.patience.firstPause), s.patience.longestPause)
}

func (s *supervisor) drop() {
	if s.process != nil {
		s.process.stop()
		s.process = nil
		s.pid.Store(0)
	}
}

// refusal returns a reply's error. It can quote a model's file, which is outside text.
func refusal(reply wire.Reply) error {
	if reply.Error == "" {
		return nil
	}
	return errors.New(strings.Join(plain.Lines(plain.Clip(reply.Error, 1000)), "\n"))
}
