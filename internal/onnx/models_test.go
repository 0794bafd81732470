//go:build models && (linux || darwin)

package onnx

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// CoreML needs fixed shapes, which can be checked without it.
func TestFixedShapesKeepTheLogits(t *testing.T) {
	library := os.Getenv("DRAWBAR_TEST_ORT")
	if library == "" {
		t.Fatal("$DRAWBAR_TEST_ORT is not set; see docs/model-tier.md")
	}
	runtime, err := Load(library)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(cmp.Or(os.Getenv("DRAWBAR_TEST_MODEL"), "../models/builtin"), "model.onnx")
	ids := []int32{101, 500, 600, 700, 800, 900, 102}
	logits := func(options Options) []float32 {
		model, err := runtime.Open(path, options)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := model.Logits(make([]int32, 33), 0); (err != nil) != (options.Length > 0) {
			t.Errorf("33 tokens with %+v: got %v", options, err)
		}
		got, err := model.Logits(ids, 0)
		if err != nil || len(got) < 2 {
			t.Fatalf("got %v, %v", got, err)
		}
		return got
	}
	free, fixed := logits(Options{}), logits(Options{Length: 32})
	t.Logf("free %v, fixed %v", free, fixed)
	for i := range free {
		if math.Abs(float64(free[i]-fixed[i])) > 0.25 { // padding moves a quantised model's scales
			t.Errorf("got %v with fixed shapes, and %v without", fixed, free)
		}
	}
}
