// Measure scores a labelled corpus with the built-in tier and with each model, and
// prints the table of docs/detection.md in Markdown. It needs Linux, and runs from
// inside the repository:
//
//	go run ./tools/measure -runtime libonnxruntime.so.1 dev.jsonl.gz internal/models/builtin
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// A task is the measuring of one detector.
type task struct {
	Corpus          string
	Every           int
	Folder          string // empty for the built-in tier
	Worker, Runtime string
}

// taskVariable passes a task to a copy of this program, so that each detector has a
// process, and so a peak of memory, of its own.
const taskVariable = "DRAWBAR_MEASURE_TASK"

func main() {
	run := compare
	if os.Getenv(taskVariable) != "" {
		run = perform
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func compare() error {
	var t task
	flag.StringVar(&t.Runtime, "runtime", "", "the ONNX Runtime `library`, which models need")
	flag.IntVar(&t.Every, "every", 1, "score only every `n`th row")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: measure [-runtime LIBRARY] [-every N] CORPUS.jsonl.gz [MODEL_FOLDER...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 || t.Every < 1 {
		flag.Usage()
		os.Exit(2)
	}
	t.Corpus = flag.Arg(0)
	folders := flag.Args()[1:]
	if len(folders) > 0 {
		if t.Runtime == "" {
			return errors.New("models need ONNX Runtime\nhint: name its library with -runtime")
		}
		dir, err := os.MkdirTemp("", "measure")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		t.Worker = filepath.Join(dir, "drawbar-model")
		if output, err := exec.Command("go", "build", "-o", t.Worker, "drawbar/cmd/drawbar-model").CombinedOutput(); err != nil {
			return fmt.Errorf("build the worker: %w\n%s", err, output)
		}
	}

	// A model that fails does not take with it the hours spent on the others.
	var (
		results  []result
		failures []error
	)
	for _, t.Folder = range append([]string{""}, folders...) {
		fmt.Fprintln(os.Stderr, "measuring:", t.name())
		if r, err := t.delegate(); err != nil {
			failures = append(failures, fmt.Errorf("measure %q: %w", t.name(), err))
		} else {
			results = append(results, r)
		}
	}
	if len(results) > 0 {
		fmt.Print(tables(results))
	}
	return errors.Join(failures...)
}

func (t task) name() string {
	if t.Folder == "" {
		return "Built-in"
	}
	return "With " + filepath.Clean(t.Folder)
}

func (t task) delegate() (r result, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	encoded, err := json.Marshal(t)
	if err != nil {
		return r, err
	}
	cmd := exec.Command(self)
	cmd.Env, cmd.Stderr = append(os.Environ(), taskVariable+"="+string(encoded)), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(output, &r)
	return r, err
}

func perform() error {
	var t task
	if err := json.Unmarshal([]byte(os.Getenv(taskVariable)), &t); err != nil {
		return fmt.Errorf("read $%s: %w", taskVariable, err)
	}
	r, err := t.measure()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}
