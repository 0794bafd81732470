//go:build linux || darwin

package onnx

import (
	"strings"
	"testing"
)

func TestOnlyASequenceClassifiersPortsAreTaken(t *testing.T) {
	matrix := []int64{-1, -1}
	ids := port{name: inputIDs, element: typeInt64, shape: matrix}
	for want, inputs := range map[string][]port{
		"no input named input_ids": {{name: "pixel_values"}},
		`"position_ids"`:           {ids, {name: "position_ids", element: typeInt64, shape: matrix}},
		"not a matrix of":          {ids, {name: attentionMask, element: typeFloat32, shape: matrix}},
	} {
		if err := checkInputs(inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	states := port{name: "last_hidden_state", element: typeFloat32, shape: []int64{-1, -1, 384}}
	if _, err := logitsOf([]port{states}); err == nil || !strings.Contains(err.Error(), "not a sequence classifier") {
		t.Errorf("an encoder without a head: got %v", err)
	}
	if got, err := logitsOf([]port{states, {name: "logits", element: typeFloat32, shape: matrix}}); err != nil || got.name != "logits" {
		t.Errorf("got %+v, %v", got, err)
	}
}
