package trace

import (
	"math"
	"slices"
	"strings"

	"drawbar/internal/plain"
)

// The limits of the record, in characters but for maxItems.
const (
	maxName    = 128  // ids, codes, methods and the like
	maxHost    = 260  // the longest host name, with a port
	maxText    = 1024 // sources, paths, operations, messages and arguments
	maxPassage = 2048 // flagged and decoded text
	maxItems   = 64   // in a list
)

func clip[T ~string](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	return T(plain.Clip(string(text), limit))
}

func clipAll(texts []string, limit int) []string {
	clipped := slices.Clone(texts[:min(len(texts), maxItems)])
	for i, text := range clipped {
		clipped[i] = clip(text, limit)
	}
	if len(texts) > maxItems {
		clipped[maxItems-1] = "…"
	}
	return clipped
}

func (p RunStarted) clipped() Payload {
	p.Mode, p.Command, p.Workspace = clip(p.Mode, maxName), clipAll(p.Command, maxText), clip(p.Workspace, maxText)
	return p
}

func (p RunEnded) clipped() Payload { return p }

func (p SpanRead) clipped() Payload {
	p.Surface, p.Call, p.Digest = clip(p.Surface, maxName), clip(p.Call, maxName), clip(p.Digest, maxName)
	p.Source = clip(p.Source, maxText)
	return p
}

func (p Finding) clipped() Payload {
	p.Surface, p.Call, p.Digest = clip(p.Surface, maxName), clip(p.Call, maxName), clip(p.Digest, maxName)
	p.Source, p.Host = clip(p.Source, maxText), clip(p.Host, maxHost)
	p.Preview, p.Decoded = clip(p.Preview, maxPassage), clip(p.Decoded, maxPassage)
	p.Signals = slices.Clone(p.Signals[:min(len(p.Signals), maxItems)])
	for i, s := range p.Signals {
		p.Signals[i] = Signal{Name: clip(s.Name, maxName), Severity: clip(s.Severity, maxName), Line: s.Line}
	}
	// JSON cannot hold NaN or infinity, and a broken score must not cost us the finding.
	if math.IsNaN(p.Score) {
		p.Score = 1
	}
	p.Score = min(max(p.Score, 0), 1)
	return p
}

func (p Decision) clipped() Payload {
	p.Outcome, p.Cause, p.Reason = clip(p.Outcome, maxName), clip(p.Cause, maxName), clip(p.Reason, maxName)
	p.Host, p.Service, p.Effect = clip(p.Host, maxHost), clip(p.Service, maxName), clip(p.Effect, maxName)
	p.Message, p.Operation, p.Source = clip(p.Message, maxText), clip(p.Operation, maxText), clip(p.Source, maxText)
	p.Answer, p.Hint = clip(p.Answer, maxName), clip(p.Hint, maxText)
	return p
}

func (p RequestDone) clipped() Payload {
	p.Method, p.Host, p.Path = clip(p.Method, maxName), clip(p.Host, maxHost), clip(withoutValues(p.Path), maxText)
	p.Service, p.Effect, p.ModelAPI = clip(p.Service, maxName), clip(p.Effect, maxName), clip(p.ModelAPI, maxName)
	p.Decoys, p.Error = clipAll(p.Decoys, maxName), clip(p.Error, maxText)
	return p
}

func (p Notice) clipped() Payload {
	p.Topic, p.Message = clip(p.Topic, maxName), clip(p.Message, maxText)
	return p
}

// withoutValues turns "/a?key=secret&token" into "/a?key=…&…". A part with no
// name may be a secret too.
func withoutValues(uri string) string {
	path, query, _ := strings.Cut(uri, "?")
	if query == "" {
		return path
	}
	parts := strings.SplitN(query, "&", maxItems)
	for i, part := range parts {
		parts[i] = "…"
		name, value, _ := strings.Cut(part, "=")
		// A bare base64 token ends in "=" as well.
		if strings.Trim(value, "=") != "" && !strings.Contains(name, "&") {
			parts[i] = name + "=…"
		}
	}
	return path + "?" + strings.Join(parts, "&")
}
