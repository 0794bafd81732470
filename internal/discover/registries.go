package discover

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/service/registry"
)

// Registries knows the package registries that the user's own tools name. It is
// safe for concurrent use. A tool that is missing or fails names none.
type Registries struct {
	read      func() []registry.Place           // what needs no tool
	asked     map[string]func() <-chan struct{} // by ecosystem: starts the tool once, and says when it has answered
	builtIn   map[string]func() []flow.Target
	mentioned func() []flow.Target

	mu       sync.Mutex
	answered []registry.Place
}

// NewRegistries asks nothing yet.
func NewRegistries(h Host) *Registries {
	r := &Registries{
		read:      sync.OnceValue(func() []registry.Place { return slices.Concat(askVariables(h), readNPMRC(h), askCargo(h)) }),
		mentioned: sync.OnceValue(func() []flow.Target { return mentionedRegistries(h) }),
		asked:     map[string]func() <-chan struct{}{}, builtIn: map[string]func() []flow.Target{},
	}
	for ecosystem, ask := range map[string]func(Host) []registry.Place{"go": askGo, "npm": askNPM, "pypi": askPip, "cargo": defaultCargoIndex} {
		r.asked[ecosystem] = sync.OnceValue(func() <-chan struct{} {
			done := make(chan struct{})
			go func() {
				defer close(done)
				places := ask(h)
				r.mu.Lock()
				defer r.mu.Unlock()
				r.answered = append(r.answered, places...)
			}()
			return done
		})
	}
	for _, ecosystem := range []string{"npm", "pypi", "go", "cargo"} {
		r.builtIn[ecosystem] = sync.OnceValue(func() (targets []flow.Target) {
			for _, place := range registriesAt(ecosystem, builtIn(h, ecosystem)...) {
				targets = append(targets, place.Target)
			}
			return targets
		})
	}
	return r
}

// Known returns the registries that variables and files plainly name, and those of the tools that have answered.
func (r *Registries) Known() []registry.Place {
	read := r.read()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.answered, read)
}

// Ask runs the tools of these ecosystems, all at once, and waits for them or for ctx.
func (r *Registries) Ask(ctx context.Context, ecosystems ...string) {
	var answers []<-chan struct{}
	for _, ecosystem := range ecosystems {
		if start, ok := r.asked[ecosystem]; ok {
			answers = append(answers, start())
		}
	}
	for _, answer := range answers {
		select {
		case <-answer:
		case <-ctx.Done():
		}
	}
}

// Mentions reports whether the tools' settings seem to name t, without running any.
func (r *Registries) Mentions(t flow.Target) bool { return slices.Contains(r.mentioned(), t) }

// Public reports whether t is the registry that a tool uses when nothing is set.
func (r *Registries) Public(ecosystem string, t flow.Target) bool {
	targets, ok := r.builtIn[ecosystem]
	return ok && slices.Contains(targets(), t)
}

// builtIn asks a tool with the user's variables and files out of its sight.
func builtIn(h Host, ecosystem string) []string {
	h.Env = slices.DeleteFunc(slices.Clone(h.Env), registryVariable().MatchString)
	var output []byte
	switch ecosystem {
	case "npm": // which refuses to load one file twice
		output, _ = h.Run(quietNPM, "npm", "config", "get", "registry", "--userconfig="+os.DevNull, "--globalconfig="+os.DevNull+"/none")
	case "go":
		output, _ = h.Run([]string{"GOTOOLCHAIN=local", "GOENV=off"}, "go", "env", "GOPROXY")
	case "pypi":
		if match := pipDefault().FindStringSubmatch(pip(h, []string{"PIP_CONFIG_FILE=" + os.DevNull}, "install", "--help")); match != nil {
			return match[1:]
		}
	case "cargo": // which names it only in its list of commands
		output, _ = h.Run([]string{"RUSTUP_AUTO_INSTALL=0"}, "cargo", "--list")
		if match := regexp.MustCompile(`(?i)default registry is ([\w.-]*\w)`).FindSubmatch(output); match != nil {
			return []string{"https://index." + string(match[1])}
		}
		return nil
	}
	return strings.FieldsFunc(string(output), func(c rune) bool { return strings.ContainsRune(",|\r\n", c) })
}

// registriesAt skips what is not an HTTP URL, such as "direct" or a folder.
func registriesAt(ecosystem string, urls ...string) (places []registry.Place) {
	for _, text := range urls {
		if b, err := parseBase(text); err == nil {
			places = append(places, registry.Place{Ecosystem: ecosystem, Target: b.target, Root: registry.Tidy(b.path)})
		}
	}
	return places
}
