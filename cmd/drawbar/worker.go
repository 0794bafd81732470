//go:build !static && (linux || darwin)

package main

import (
	"drawbar/internal/classifier"
	"drawbar/internal/classifier/worker"
)

func hostWorker() { classifier.HostWorker(worker.Main) }
