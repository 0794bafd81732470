package classifier

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/tokenizer"
)

// A model is a Hugging Face folder that holds a sequence classifier.
type model struct {
	settings
	index     int // in the worker's list
	folder    string
	weights   string
	tokenizer func() (*tokenizer.Tokenizer, error) // loads on first use; large ones take a while
}

func openModel(folder string, index int) (*model, error) {
	m := &model{index: index, folder: folder}
	var err error
	if m.weights, err = findIn(folder, "model.onnx"); err != nil {
		return nil, err
	}
	vocabulary, err := findIn(folder, "tokenizer.json")
	if err != nil {
		return nil, err
	}
	m.tokenizer = sync.OnceValues(func() (*tokenizer.Tokenizer, error) {
		data, err := readText(vocabulary)
		if err != nil {
			return nil, err
		}
		loaded, err := tokenizer.Load(data)
		if err != nil {
			return nil, fmt.Errorf("read %q: %w", vocabulary, err)
		}
		return loaded, nil
	})
	m.settings, err = readSettings(folder)
	return m, err
}

// findIn looks in the two places where repositories keep an export's files.
func findIn(folder, name string) (string, error) {
	if folder == "" {
		return "", errors.New("a model's folder is not named")
	}
	for _, path := range []string{filepath.Join(folder, name), filepath.Join(folder, "onnx", name)} {
		if found, err := existingFile(name, path); !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return "", fmt.Errorf("find %s or onnx/%[1]s in %q: %w", name, folder, fs.ErrNotExist)
}

// readText returns a file as UTF-8, following its BOM if it has one.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// logOdds returns the log-odds of an injection, which keep apart scores that would
// all round to a probability of 1. Like Hugging Face's pipeline, it takes the softmax
// of the logits, or the sigmoid where labels are independent or there is only one.
func (m *model) logOdds(logits []float32) (float64, error) {
	switch {
	case len(logits) == 1:
		return float64(logits[0]), nil
	case m.label >= len(logits):
		return 0, fmt.Errorf("injectionLabelIndex is %d, but the model %q has %d labels", m.label, m.folder, len(logits))
	case m.independent:
		return float64(logits[m.label]), nil
	}
	others := slices.Delete(slices.Clone(logits), m.label, m.label+1)
	top, sum := float64(slices.Max(others)), 0.0
	for _, other := range others {
		sum += math.Exp(float64(other) - top)
	}
	return float64(logits[m.label]) - top - math.Log(sum), nil
}

func probability(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

func logit(probability float64) float64 { return math.Log(probability / (1 - probability)) }
