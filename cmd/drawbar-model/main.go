//go:build linux || darwin

// Drawbar-model is the model worker for a static drawbar, which cannot load ONNX Runtime
// itself. Any other build of drawbar has the worker inside.
package main

import "drawbar/internal/classifier/worker"

func main() { worker.Main() }
