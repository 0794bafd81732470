package classifier

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"drawbar/internal/flow"
)

const (
	settingsFile = "drawbar-injection.json"

	defaultLength, shortestLength, longestLength = 512, 16, 8192
)

// surfaces are those that can have a model. Instructions are meant to give orders.
var surfaces = []flow.Surface{flow.ToolResult, flow.Rules, flow.ToolDescription}

func checkSurface(surface flow.Surface) error {
	if !slices.Contains(surfaces, surface) {
		return fmt.Errorf("%q is not one of the surfaces %v", surface, surfaces)
	}
	return nil
}

// settings say how to feed a model and read its output.
type settings struct {
	maxLength   int
	label       int
	independent bool // each label has a probability of its own
	thresholds  map[flow.Surface]float64
}

// architecture is what we use of config.json.
type architecture struct {
	Positions   int               `json:"max_position_embeddings"`
	Relative    bool              `json:"relative_attention"` // DeBERTa's; it lifts the limit on positions
	Labels      map[string]string `json:"id2label"`
	ProblemType string            `json:"problem_type"`
}

// overrides is drawbar-injection.json.
type overrides struct {
	MaxLength  *int                     `json:"maxLength"`
	Label      *int                     `json:"injectionLabelIndex"`
	Threshold  *float64                 `json:"threshold"`
	Thresholds map[flow.Surface]float64 `json:"thresholds"`
}

func readSettings(folder string) (settings, error) {
	var (
		config architecture
		given  overrides
	)
	if err := readOptional(folder, "config.json", &config); err != nil {
		return settings{}, err
	}
	// A misspelt name must not leave the default in force.
	if err := readOptional(folder, settingsFile, &given, json.RejectUnknownMembers(true)); err != nil {
		return settings{}, err
	}
	s, err := given.apply(config)
	if err != nil {
		return settings{}, fmt.Errorf("read %q: %w", filepath.Join(folder, settingsFile), err)
	}
	return s, nil
}

func readOptional(folder, name string, into any, options ...json.Options) error {
	path, err := findIn(folder, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := readText(path)
	if err == nil {
		err = json.Unmarshal(data, into, options...)
	}
	if err != nil {
		return fmt.Errorf("read %q: %w", path, err)
	}
	return nil
}

func (o overrides) apply(config architecture) (settings, error) {
	longest := longestLength
	if config.Positions > 0 && !config.Relative {
		longest = min(longest, config.Positions)
	}
	s := settings{
		maxLength:   valueOr(o.MaxLength, min(defaultLength, longest)),
		label:       valueOr(o.Label, 1),
		independent: config.ProblemType == "multi_label_classification",
		thresholds:  map[flow.Surface]float64{},
	}
	if s.maxLength < shortestLength || s.maxLength > longest {
		return s, fmt.Errorf("maxLength is %d, and must be from %d to %d for this model", s.maxLength, shortestLength, longest)
	}
	if s.label < 0 {
		return s, fmt.Errorf("injectionLabelIndex is %d, and labels count from 0", s.label)
	}
	if labels := len(config.Labels); o.Label != nil && labels > 0 && s.label >= labels {
		return s, fmt.Errorf("injectionLabelIndex is %d, and the model's labels go from 0 to %d", s.label, labels-1)
	}
	threshold := valueOr(o.Threshold, 0.5)
	if err := checkThreshold("threshold", threshold); err != nil {
		return s, err
	}
	for _, surface := range surfaces {
		s.thresholds[surface] = threshold
	}
	for surface, threshold := range o.Thresholds {
		if err := checkSurface(surface); err != nil {
			return s, fmt.Errorf("thresholds: %w", err)
		}
		if err := checkThreshold("thresholds."+string(surface), threshold); err != nil {
			return s, err
		}
		s.thresholds[surface] = threshold
	}
	return s, nil
}

func checkThreshold(name string, threshold float64) error {
	if threshold <= 0 || threshold >= 1 {
		return fmt.Errorf("%s is %v, and must be above 0 and below 1", name, threshold)
	}
	return nil
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
