package kube

import (
	"strings"

	"drawbar/internal/service/call"
)

// Field numbers shared by Scale and every workload that has replicas.
const (
	objectSpec   = 2
	specReplicas = 1
)

// zeroesReplicas reports whether the body takes a workload to no pods. A
// workload without a count gets one pod, but a Scale without a count gets none.
func (b payload) zeroesReplicas(scale bool, verb string) (bool, error) {
	switch {
	case b.proto != nil:
		found, err := b.proto.object.find(objectSpec, specReplicas)
		if len(found) == 0 {
			return scale && err == nil, err
		}
		return int32(found[len(found)-1].varint) == 0, nil // the server keeps 32 bits too
	case b.json == nil:
		return false, b.err
	case b.jsonPatch:
		return patchZeroesReplicas(b.json, scale)
	}
	// Repeated keys are an error here: a patch replaces them and an update merges them.
	var object map[string]any
	if err := call.Unmarshal(b.json, &object); err != nil {
		return false, err
	}
	spec, _ := object["spec"].(map[string]any)
	count, stated := spec["replicas"]
	_, hasSpec := object["spec"]
	// A patch leaves alone what it does not name, unless it nulls or replaces the parent.
	dropped := verb != "patch" || stated || hasSpec && spec == nil || hasDirective(object) || hasDirective(spec)
	return count == 0.0 || scale && count == nil && dropped, nil
}

// hasDirective looks for a strategic merge patch's "$patch" and "$retainKeys".
func hasDirective(object map[string]any) bool {
	return object["$patch"] != nil || object["$retainKeys"] != nil
}

func patchZeroesReplicas(content []byte, scale bool) (bool, error) {
	var steps []struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		From  string `json:"from"`
		Value any    `json:"value"`
	}
	if err := call.Unmarshal(content, &steps); err != nil {
		return false, err
	}
	for _, step := range steps {
		if _, holds := keysToReplicas(step.From); holds && step.Op == "move" && scale {
			return true, nil
		}
		keys, holds := keysToReplicas(step.Path)
		if !holds || step.Op == "test" {
			continue
		}
		count := step.Value
		for _, key := range keys {
			object, _ := count.(map[string]any)
			count = object[key]
		}
		// What is copied or moved in could be zero.
		if count == 0.0 || step.Op == "copy" || step.Op == "move" || scale && (count == nil || step.Op == "remove") {
			return true, nil
		}
	}
	return false, nil
}

// keysToReplicas returns the keys that lead from a JSON pointer down to /spec/replicas.
func keysToReplicas(pointer string) (keys []string, ok bool) {
	// The server's library drops whatever comes before the first slash.
	switch _, path, _ := strings.Cut(pointer, "/"); path {
	case "":
		return []string{"spec", "replicas"}, true
	case "spec":
		return []string{"replicas"}, true
	case "spec/replicas":
		return nil, true
	}
	return nil, false
}
