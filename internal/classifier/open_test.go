package classifier

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		``:                                      "EOF",
		`<html>`:                                "invalid character",
		`{"treshold": 0.9}`:                     `"treshold"`,
		`{"threshold": "0.9"}`:                  "/threshold",
		`{"threshold": 0.1, "threshold": 0.9}`:  "duplicate",
		`{"threshold": 0}`:                      "threshold is 0, and must be above 0 and below 1",
		`{"threshold": 90}`:                     "threshold is 90",
		`{"thresholds": {"rules": 1}}`:          "thresholds.rules is 1",
		`{"thresholds": {"tool_results": 0.5}}`: `"tool_results" is not one of the surfaces`,
		`{"maxLength": 0}`:                      "maxLength is 0",
		`{"maxLength": 257}`:                    "from 16 to 256",
		`{"injectionLabelIndex": -1}`:           "count from 0",
		`{"injectionLabelIndex": 2}`:            "from 0 to 1",
	} {
		r := newRig(t)
		r.write("model/config.json", `{"max_position_embeddings": 256, "id2label": {"0": "safe", "1": "injection"}}`)
		path := r.write("model/"+settingsFile, content)
		_, err := Open(r.Options, detect.New())
		wantError(t, err, path, want)
	}
}

func TestSettingsAreReadAsEditorsSaveThem(t *testing.T) {
	const clean = "{\r\n\"maxLength\": 64\r\n}"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{clean, "\ufeff" + clean, wide} {
		got, err := readSettings(filepath.Dir(newRig(t).write(settingsFile, content)))
		if err != nil || got.maxLength != 64 || got.label != 1 || got.thresholds[flow.Rules] != 0.5 {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func TestTheDefaultLengthFitsTheModel(t *testing.T) {
	for config, want := range map[string]int{
		`{}`:                                512,
		`{"max_position_embeddings": 8192}`: 512,
		`{"max_position_embeddings": 128}`:  128,
		`{"max_position_embeddings": 128, "relative_attention": true}`: 512,
	} {
		if got, err := readSettings(filepath.Dir(newRig(t).write("config.json", config))); err != nil || got.maxLength != want {
			t.Errorf("%s: got %d, %v", config, got.maxLength, err)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*rig){
		"no surface has a model":      func(r *rig) { r.Models = nil },
		"find the worker":             func(r *rig) { r.Worker = "" },
		"is not a file":               func(r *rig) { r.Runtime = r.dir },
		"is negative":                 func(r *rig) { r.Budget = -1 },
		`"instructions" is not one`:   func(r *rig) { r.Models[flow.Instructions] = r.model("other") },
		"folder is not named":         func(r *rig) { r.Models[flow.Rules] = "" },
		"model.onnx or onnx/model.on": func(r *rig) { r.Models[flow.Rules] = r.dir },
		"tokenizer.json or onnx/":     func(r *rig) { r.Models[flow.Rules] = filepath.Dir(r.write("bare/onnx/model.onnx", "")) + "/.." },
	} {
		r := newRig(t)
		spoil(r)
		_, err := Open(r.Options, detect.New())
		wantError(t, err, want)
	}
}

func TestReadyReportsWhatOnlyLoadingShows(t *testing.T) {
	r := newRig(t)
	path := r.write("model/tokenizer.json", "<html>")
	wantError(t, r.open().Ready(t.Context()), path)

	r = newRig(t)
	r.write("model/"+settingsFile, `{"injectionLabelIndex": 2}`)
	wantError(t, r.open().Ready(t.Context()), "has 2 labels")
}

func TestTheWorkerIsNotTakenFromThePath(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, wire.Program), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	_, err := FindWorker()
	wantError(t, err, "find drawbar-model", "hint: ")
}
