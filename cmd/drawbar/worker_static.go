//go:build static || !(linux || darwin)

package main

// hostWorker leaves the worker to drawbar-model, since with it a program needs the C library.
func hostWorker() {}
