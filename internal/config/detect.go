package config

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// Detect is the settings of the model tier and the judge.
type Detect struct {
	Model   Model
	Models  map[flow.Surface]Model // in place of Model, for one surface
	Runtime string                 // the absolute path of the ONNX Runtime library; "" for the one that is pulled
	CoreML  bool
	Budget  time.Duration // for the model tier to read a text of ordinary size
	Debug   bool          // print each span's score
	Judge   Judge
}

// ModelSurfaces lists the surfaces that a model can be chosen for.
func ModelSurfaces() []flow.Surface {
	return []flow.Surface{flow.ToolResult, flow.Rules, flow.ToolDescription}
}

// ModelFor returns the model that is chosen for surface.
func (d Detect) ModelFor(surface flow.Surface) Model { return cmp.Or(d.Models[surface], d.Model) }

// A Model is one of the constants, a hub id with an optional "@revision", or a folder's absolute path.
type Model string

// The models that are neither on a hub nor in a folder.
const (
	ModelUnset   Model = "" // the built-in model if the user has pulled it, and otherwise none
	ModelOff     Model = "off"
	ModelBuiltin Model = "builtin"
)

// IsFolder reports whether m is a path.
func (m Model) IsFolder() bool { return filepath.IsAbs(string(m)) }

var hubID = lazy.Regexp(`^(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?:@(\w[\w./-]{0,99}))?$`)

// Hub splits a hub id. The revision is "" if m names none.
func (m Model) Hub() (id, revision string, ok bool) {
	parts := hubID().FindStringSubmatch(string(m))
	if parts == nil || strings.Contains(string(m), "..") {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// Judge is an OpenAI-compatible endpoint that gives a second opinion. It is off if URL is "".
type Judge struct {
	URL    string
	Model  string
	KeyEnv string // the variable that holds its key; "" if it needs none
}

func (l *loader) detectFields() []field {
	s := l.settings
	return []field{
		{"model", into(&s.Detect.Model, l.model)},
		{"models", l.setModels},
		{"runtime", into(&s.Detect.Runtime, l.path)},
		{"coreml", into(&s.Detect.CoreML, boolean)},
		{"budget", into(&s.Detect.Budget, budget)},
		{"debug", into(&s.Detect.Debug, boolean)},
		{"judge", l.setChat(l.judge(), l.judge().fields())},
	}
}

func (l *loader) setModels(v *value) error {
	detect := &l.settings.Detect
	if detect.Models == nil {
		detect.Models = map[flow.Surface]Model{}
	}
	var fields []field
	for _, surface := range ModelSurfaces() {
		fields = append(fields, field{string(surface), func(v *value) (err error) {
			detect.Models[surface], err = l.model(v)
			return err
		}})
	}
	return l.setFields(v, fields)
}

func (l *loader) model(v *value) (Model, error) {
	const what = `"builtin", "off", a hub id such as "owner/name" or "owner/name@revision", or a folder`
	written, err := text(v, what)
	if err != nil {
		return "", err
	}
	written = strings.TrimSpace(written)
	if _, _, ok := Model(written).Hub(); ok {
		return Model(written), nil
	}
	if strings.IndexAny(written, "/~.$") == 0 {
		folder, err := l.pathIn(v, written)
		return Model(folder), err
	}
	if strings.Contains(written, "://") { // it may hold a token
		return "", v.problem("expected %s, found a URL", what).withHint("write the hub id alone; HF_ENDPOINT names another hub")
	}
	choice, distance := nearest(written, []Model{ModelBuiltin, ModelOff})
	if distance == 0 {
		return choice, nil
	}
	p := v.problem("expected %s, found %s", what, quote(written))
	if distance <= len(choice)/3 {
		return "", p.withHint("did you mean %q?", choice)
	}
	return "", p.withHint(`a folder starts with "/", "~/" or "./"`)
}

func budget(v *value) (time.Duration, error) {
	d, err := duration(v)
	if err == nil && d == 0 {
		return 0, v.problem("must be above zero, or nothing could be read")
	}
	return d, err
}
