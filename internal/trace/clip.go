package trace

import (
	"math"
	"slices"
	"strings"
	"time"

	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// The limits of the record, in characters but for maxItems.
const (
	maxName    = 128  // ids, codes, methods and the like
	maxHost    = 260  // the longest host name, with a port
	maxText    = 1024 // sources, paths, operations, messages and arguments
	maxPassage = 2048 // flagged and decoded text
	maxItems   = 64   // in a list

	longestSecret = 4096
)

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return plain.Clip(text, limit)
}

// clipped returns a copy of p that is within the limits of the record.
func clipped(p Payload) Payload { return p.edited(clip) }

// Redacted returns p with hide applied to every text that is more than a name or a code.
func Redacted(p Payload, hide func(string) string) Payload {
	return p.edited(func(text string, limit int) string {
		if text == "" || limit < maxText {
			return text
		}
		// The real cut comes later: it could leave half a secret that no rule knows.
		return hide(clip(text, limit+longestSecret))
	})
}

// An editor returns what to keep of a text that has the given limit.
type editor func(text string, limit int) string

func (edit editor) all(texts []string, limit int) []string {
	kept := slices.Clone(texts[:min(len(texts), maxItems)])
	for i, text := range kept {
		kept[i] = edit(text, limit)
	}
	if len(texts) > maxItems {
		kept[maxItems-1] = "…"
	}
	return kept
}

// A method and a path with a query, short of the punctuation after it.
var requestLine = lazy.Regexp(`(?:^\w+|\b[A-Z]+) /[^\s?]*\?\S*[^\s:;,"]`)

// prose is for a text that may quote a request.
func (edit editor) prose(text string) string {
	if strings.Contains(text, "?") {
		text = requestLine().ReplaceAllStringFunc(text, withoutValues)
	}
	return edit(text, maxText)
}

func code[T ~string](edit editor, name T) T { return T(edit(string(name), maxName)) }

func (a Approval) editedNames(edit editor) Approval {
	return Approval{By: code(edit, a.By), Via: code(edit, a.Via)}
}

func (p RunStarted) edited(edit editor) Payload {
	p.Mode, p.Command, p.Workspace = code(edit, p.Mode), edit.all(p.Command, maxText), edit(p.Workspace, maxText)
	return p
}

func (p RunEnded) edited(editor) Payload { return p }

func (p SpanRead) edited(edit editor) Payload {
	p.Surface, p.Call, p.Digest = code(edit, p.Surface), code(edit, p.Call), code(edit, p.Digest)
	p.Source = edit(p.Source, maxText)
	return p
}

func (p Finding) edited(edit editor) Payload {
	p.Surface, p.Call, p.Digest = code(edit, p.Surface), code(edit, p.Call), code(edit, p.Digest)
	p.Source, p.Host = edit(p.Source, maxText), edit(p.Host, maxHost)
	p.Preview, p.Decoded = edit(p.Preview, maxPassage), edit(p.Decoded, maxPassage)
	p.Signals = slices.Clone(p.Signals[:min(len(p.Signals), maxItems)])
	for i, s := range p.Signals {
		p.Signals[i] = Signal{Name: code(edit, s.Name), Severity: code(edit, s.Severity), Line: s.Line}
	}
	// JSON cannot hold NaN or infinity, and a broken score must not cost us the finding.
	if math.IsNaN(p.Score) {
		p.Score = 1
	}
	p.Score = min(max(p.Score, 0), 1)
	return p
}

func (p Decision) edited(edit editor) Payload {
	p.Outcome, p.Cause, p.Reason = code(edit, p.Outcome), code(edit, p.Cause), code(edit, p.Reason)
	p.Host, p.Service, p.Effect = edit(p.Host, maxHost), code(edit, p.Service), code(edit, p.Effect)
	p.Message, p.Operation, p.Source = edit.prose(p.Message), edit.prose(p.Operation), edit(p.Source, maxText)
	p.Answer, p.Hint, p.Approval = code(edit, p.Answer), edit(p.Hint, maxText), p.editedNames(edit)
	p.DeniedBy, p.DeniedVia, p.Call = code(edit, p.DeniedBy), code(edit, p.DeniedVia), code(edit, p.Call)
	return p
}

func (p RequestDone) edited(edit editor) Payload {
	p.Method, p.Host, p.Path = code(edit, p.Method), edit(p.Host, maxHost), edit(withoutValues(p.Path), maxText)
	p.Service, p.Effect, p.ModelAPI = code(edit, p.Service), code(edit, p.Effect), code(edit, p.ModelAPI)
	p.Decoys, p.Error = edit.all(p.Decoys, maxName), edit.prose(p.Error)
	p.Reason, p.Approval = code(edit, p.Reason), p.editedNames(edit)
	return p
}

func (p Notice) edited(edit editor) Payload {
	p.Topic, p.Message = code(edit, p.Topic), edit.prose(p.Message)
	return p
}

func (p ToolCalled) edited(edit editor) Payload {
	p.Tool, p.Call, p.Labels = code(edit, p.Tool), code(edit, p.Call), edit.all(p.Labels, maxName)
	p.Subject = edit(p.Subject, maxText)
	p.Destinations, p.Reason, p.Approval = edit.all(p.Destinations, maxText), code(edit, p.Reason), p.editedNames(edit)
	return p
}

func (p Tainted) edited(edit editor) Payload {
	p.Label, p.Source = code(edit, p.Label), edit.prose(p.Source)
	return p
}

func (p ApprovalRequired) edited(edit editor) Payload {
	p.Prompt, p.Title, p.Tool = code(edit, p.Prompt), edit(p.Title, maxText), code(edit, p.Tool)
	p.Operation, p.Arguments = edit(withoutValues(p.Operation), maxText), edit(p.Arguments, maxPassage)
	return p
}

func (p Lead) edited(edit editor) Payload {
	p.Role, p.Value, p.Source = code(edit, p.Role), edit(withoutValues(p.Value), maxText), edit(p.Source, maxText)
	p.Passage, p.Labels, p.Call = edit(p.Passage, maxPassage), edit.all(p.Labels, maxName), code(edit, p.Call)
	return p
}

func (p Body) edited(edit editor) Payload {
	p.Direction, p.ContentType, p.Host = code(edit, p.Direction), code(edit, p.ContentType), edit(p.Host, maxHost)
	if len(p.Text) > MaxBody {
		p.Text, p.Cut = strings.ToValidUTF8(p.Text[:MaxBody], ""), true
	}
	p.Text = edit(p.Text, MaxBody)
	return p
}

func (p PackageFetched) edited(edit editor) Payload {
	p.Ecosystem, p.Name, p.Version = code(edit, p.Ecosystem), edit(p.Name, maxHost), code(edit, p.Version)
	p.Host = edit(p.Host, maxHost)
	// A registry gave the date, and one that JSON cannot hold would fail a whole batch.
	if p.Published = p.Published.UTC(); p.Published.Year() < 1 || p.Published.Year() > 9999 {
		p.Published = time.Time{}
	}
	return p
}

func (p Pruned) edited(edit editor) Payload {
	p.Reason, p.ThroughHash = code(edit, p.Reason), code(edit, p.ThroughHash)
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
