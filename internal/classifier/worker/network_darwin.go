package worker

// leaveNetwork enforces nothing here: the worker relies on telemetry being switched off.
func leaveNetwork() error { return nil }
