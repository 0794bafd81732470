package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"drawbar/internal/plain"
)

// Options says how to pull.
type Options struct {
	// Client makes every request. It should have no Timeout: a pull notices a stalled server itself.
	Client *http.Client
	// KeepIfCancelled leaves a cancelled pull to be resumed, where it would be undone.
	// It is for a pull in the background, which ends with the run.
	KeepIfCancelled bool
}

// A Job is a pull whose sizes and hashes are known, and which has not begun.
type Job struct {
	store   *Store
	options Options
	orders  []*order
}

// An order is how to install one name.
type order struct {
	name Name
	receipt
	done      bool // installed and intact already
	from      origin
	downloads []download
	scratch   int64                    // of the downloads, the bytes that are not kept
	assemble  func(ready string) error // fills a folder, once the downloads are verified
}

// A Part is what a job would do for one name. Sizes are in bytes.
type Part struct {
	Name      Name
	Version   string
	Installed bool   // and verified, so there is nothing to do
	From      string // the host; "" if nothing is downloaded
	Download  int64  // less what an earlier pull has left
	Disk      int64  // once it is installed
}

// Pull installs names without a question. Progress may be nil.
func (s *Store) Pull(ctx context.Context, options Options, names []Name, progress func(Progress)) error {
	job, err := s.Prepare(ctx, options, names)
	if err != nil {
		return err
	}
	return job.Run(ctx, progress)
}

// Prepare verifies what is installed, and asks npm and the hub about the rest. It writes nothing.
func (s *Store) Prepare(ctx context.Context, options Options, names []Name) (*Job, error) {
	job := &Job{store: s, options: options}
	for _, name := range inOrder(names) {
		o, err := s.order(ctx, options.Client, name)
		if err != nil {
			return nil, fmt.Errorf("pull %s: %w", name, err)
		}
		job.orders = append(job.orders, o)
	}
	return job, job.checkSpace(job.orders)
}

func (s *Store) order(ctx context.Context, client *http.Client, name Name) (*order, error) {
	if _, err := ParseName(string(name)); err != nil {
		return nil, err
	}
	switch {
	case name == Builtin:
		o, err := s.builtinOrder()
		if r, _ := s.receipt(name); err == nil {
			o.done = s.intact(name, r, o.Version)
		}
		return o, err
	case client == nil:
		return nil, errors.New("no HTTP client was given")
	case name == Runtime:
		return s.runtimeOrder()
	}
	return s.hubOrder(ctx, client, name)
}

// Parts lists what [Job.Run] would do, in order.
func (j *Job) Parts() []Part {
	parts := make([]Part, len(j.orders))
	for i, o := range j.orders {
		parts[i] = Part{Name: o.name, Version: o.Version, Installed: o.done, Disk: sizeOf(o.Files)}
		if !o.done && len(o.downloads) > 0 {
			done, total := j.store.downloaded(o)
			parts[i].From, parts[i].Download = o.from.base.Host, total-done
		}
	}
	return parts
}

// spare is the room that a pull leaves on the disk, for the record among other things.
const spare = 32 << 20

func (j *Job) checkSpace(orders []*order) error {
	var need int64
	for _, o := range orders {
		if done, _ := j.store.downloaded(o); !o.done {
			need += sizeOf(o.Files) + o.scratch - done
		}
	}
	if need == 0 {
		return nil
	}
	free, err := j.store.freeSpace(j.store.dir)
	if err != nil {
		return fmt.Errorf("find the free space for %q: %w", j.store.dir, err)
	}
	if free < need+spare {
		return fmt.Errorf("the pull needs %s in %q, and %s is free\nhint: make room, or move Drawbar's state with XDG_STATE_HOME or DRAWBAR_HOME",
			humanize.Bytes(uint64(need+spare)), j.store.dir, humanize.Bytes(uint64(free)))
	}
	return nil
}

// Run does the job. If another process is pulling the same name, it waits for that and uses the result.
// If ctx ends, nothing is installed and the downloads are removed. After any other failure, the
// names before the failed one are installed, and its downloads are kept for the next pull to resume.
// Progress may be nil; it is never called twice at once, or after Run returns.
func (j *Job) Run(ctx context.Context, progress func(Progress)) error {
	s := j.store
	var held, staged []*order
	var failure error
	for _, o := range j.orders {
		if o.done {
			continue
		}
		meter := s.startMeter(o, progress)
		unlock, err := s.lock(ctx, o.name, func() { meter.set(Waiting) })
		if err == nil {
			defer unlock()
			held = append(held, o)
			if err = j.stage(ctx, o, meter); err == nil && !o.done {
				staged = append(staged, o)
			}
		}
		meter.stop()
		if err != nil {
			failure = fmt.Errorf("pull %s: %w", o.name, err)
			break
		}
	}
	if ctx.Err() != nil && !j.options.KeepIfCancelled {
		failure = fmt.Errorf("the pull was cancelled, and nothing was installed: %w", context.Cause(ctx))
		for _, o := range held {
			failure = errors.Join(failure, os.RemoveAll(s.partial(o.name)))
		}
		return failure
	}
	for _, o := range staged {
		if err := s.install(o.name, &o.receipt, s.ready(o)); err != nil {
			return errors.Join(fmt.Errorf("install %s: %w", o.name, err), failure)
		}
	}
	return failure
}

func (s *Store) ready(o *order) string { return filepath.Join(s.partial(o.name), "ready") }

// stage makes o's folder ready to be moved into place, or finds that it is done. The lock is held.
func (j *Job) stage(ctx context.Context, o *order, meter *meter) error {
	s := j.store
	if r, _ := s.receipt(o.name); r != nil {
		version := o.Version
		if o.name != Runtime && o.name != Builtin {
			version = r.Version // the first pull sets the pin, even if the branch has moved since
		}
		if o.done = s.intact(o.name, r, version); o.done && r.Binary != o.Binary {
			return s.writeReceipt(o.name, &o.receipt)
		} else if o.done {
			return nil
		}
	}
	if err := cmp.Or(os.RemoveAll(s.ready(o)), j.checkSpace([]*order{o}), os.MkdirAll(s.partial(o.name), 0o700)); err != nil {
		return err
	}
	for _, d := range o.downloads {
		meter.set(Downloading)
		if err := d.fetch(ctx, j.options.Client, o.from, s.partFile(o, d)); err != nil {
			return fmt.Errorf("download %s: %w", plain.Line(d.From), err)
		}
	}
	meter.set(Unpacking)
	if err := os.Mkdir(s.ready(o), 0o700); err != nil {
		return err
	}
	return o.assemble(s.ready(o))
}
