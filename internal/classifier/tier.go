// Package classifier is the model tier: it has a transformer read the passages that
// the built-in tier picks, in a worker process without a network.
//
// A verdict depends on the surface and the text alone. Whatever keeps a chosen passage
// from being read is an error beside the verdict so far. Start with [Open].
package classifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

// DefaultBudget is the Budget of Options that set none.
const DefaultBudget = 30 * time.Second

// Options say what a tier runs.
type Options struct {
	Worker  string                  // the program to start; see [FindWorker]
	Runtime string                  // path of the ONNX Runtime library
	Models  map[flow.Surface]string // folders; a surface without one gets the built-in tier alone
	CoreML  bool
	// Budget is how long a scan of up to 64 KiB may take, waiting included. A longer
	// text gets more in proportion, up to ten times as much.
	Budget time.Duration
	// Debug, if set, is told of each text that has a model. It is called concurrently.
	Debug func(Scored)
}

// Files lists the paths from which the tier would run or load something.
func (o Options) Files() []string {
	files := append(slices.Collect(maps.Values(o.Models)), o.Runtime)
	if !startsFromImage(o.Worker) {
		files = append(files, o.Worker)
	}
	return files
}

// firstTier is what the cascade needs of the built-in detector.
type firstTier interface {
	flow.Detector
	Passages(surface flow.Surface, text string) []detect.Passage
}

// A Tier is a [flow.Detector] that adds a model's opinion to the built-in tier's.
// It is safe for concurrent use.
type Tier struct {
	builtin firstTier
	models  map[flow.Surface]*model
	worker  *supervisor
	cache   *cache
	budget  time.Duration
	debug   func(Scored)
}

// Open checks the options and the models' settings, and returns while the worker
// loads. What goes wrong there is reported by [Tier.Ready] and by each scan.
func Open(options Options, builtin *detect.Detector) (*Tier, error) {
	if builtin == nil {
		return nil, errors.New("open the model tier: it needs the built-in detector")
	}
	t, err := open(options, builtin, defaultPatience)
	if err != nil {
		return nil, fmt.Errorf("open the model tier: %w", err)
	}
	return t, nil
}

func open(options Options, builtin firstTier, patience patience) (*Tier, error) {
	switch {
	case len(options.Models) == 0:
		return nil, errors.New("no surface has a model")
	case options.Budget < 0:
		return nil, fmt.Errorf("the time budget %v is negative", options.Budget)
	case options.CoreML && runtime.GOOS != "darwin":
		return nil, errors.New("CoreML exists only on macOS")
	}
	program, err := existingFile("the worker", options.Worker)
	if err != nil {
		return nil, err
	}
	setup := wire.Setup{Version: wire.Version, CoreML: options.CoreML}
	if setup.Runtime, err = existingFile("ONNX Runtime", options.Runtime); err != nil {
		return nil, err
	}
	t := &Tier{builtin: builtin, models: map[flow.Surface]*model{}, cache: newCache(), budget: cmp.Or(options.Budget, DefaultBudget), debug: options.Debug}
	byFolder := map[string]*model{}
	for _, surface := range slices.Sorted(maps.Keys(options.Models)) {
		if err := checkSurface(surface); err != nil {
			return nil, err
		}
		folder := options.Models[surface]
		if byFolder[folder] == nil {
			m, err := openModel(folder, len(setup.Models))
			if err != nil {
				return nil, err
			}
			byFolder[folder] = m
			setup.Models = append(setup.Models, wire.Model{Path: m.weights, MaxLength: m.maxLength})
		}
		t.models[surface] = byFolder[folder]
	}
	t.worker = supervise(program, setup, patience)
	for _, m := range byFolder {
		go m.tokenizer() //nolint:errcheck // the error is kept for those who need the tokenizer
	}
	return t, nil
}

// existingFile returns an absolute path, since the worker runs in another folder.
func existingFile(what, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("find %s: %w", what, err)
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("find %s: %q is not a file", what, path)
	}
	return filepath.Abs(path)
}

// Ready waits until every model has scored a passage, or says why one cannot.
func (t *Tier) Ready(ctx context.Context) error {
	for _, m := range t.models {
		if _, err := t.infer(ctx, m, []string{"Ready."}); err != nil {
			return err
		}
	}
	return nil
}

// WorkerPID returns the process id of the worker, or 0 while none runs.
func (t *Tier) WorkerPID() int { return int(t.worker.pid.Load()) }

// Close ends the worker and waits for it. Scans that need it fail from then on.
func (t *Tier) Close() { t.worker.close() }
