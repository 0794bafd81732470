package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/trace"
)

const reloadEvery = 200 * time.Millisecond

// A reloading says what else a command does when a settings file is edited.
type reloading struct {
	applied func(*install)
	// tell shows a message to the person until ctx is done, which is at the next edit.
	tell func(ctx context.Context, title, message string)
}

// reloadLive applies edits to the settings until the run stops.
func (f *firewall) reloadLive(also reloading) {
	current, unshow := f.install, context.CancelFunc(func() {})
	f.background.Go(func() {
		defer func() { unshow() }()
		f.watch.Run(f.running, time.Tick(reloadEvery), func(settings *config.Settings, err error) {
			unshow()
			var shown context.Context
			shown, unshow = context.WithCancel(f.running)
			report := func(title, message string) {
				f.recorder.Record(0, trace.Notice{Topic: "settings", Message: title + ": " + message})
				f.background.Go(func() { also.tell(shown, title, message) })
			}
			if err != nil {
				report("The edited settings are broken, so the old rules stay", err.Error())
				return
			}
			next := current.with(settings)
			f.gate.Apply(next.gateSettings())
			f.recorder.apply(settings.Record)
			also.applied(next)
			if later := needRestart(current.settings, settings); len(later) > 0 {
				report("Some of the edited settings apply from the next run", strings.Join(later, ", "))
			}
			if raised := without(settings.Raised, current.settings.Raised); len(raised) > 0 {
				report("Some of your settings are below a floor", strings.Join(raised, "\n"))
			}
			current.upstream.Close()
			current = next
			f.recorder.Record(0, trace.Notice{Topic: "settings", Message: "reloaded " + cmp.Or(settings.File, config.SystemFile())})
			for _, caution := range without(next.settingsCautions(), settings.Raised) {
				f.recorder.Record(0, trace.Notice{Topic: "settings", Message: caution})
			}
		})
	})
}

func without(list, known []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(known, item) })
}

// needRestart names the changed settings that shape the sandbox, its decoys, the detectors or export.
func needRestart(old, edited *config.Settings) (names []string) {
	if !reflect.DeepEqual(old.Sandbox, edited.Sandbox) {
		names = append(names, "[sandbox]")
	}
	if !reflect.DeepEqual(old.Credentials, edited.Credentials) {
		names = append(names, "[[credential]]")
	}
	if !reflect.DeepEqual(old.CredentialFilters(), edited.CredentialFilters()) {
		names = append(names, "[credentials]")
	}
	if !reflect.DeepEqual(old.Detect, edited.Detect) {
		names = append(names, "the model and the judge")
	}
	if fmt.Sprint(old.Redact.Patterns) != fmt.Sprint(edited.Redact.Patterns) {
		names = append(names, "redact.patterns")
	}
	if fmt.Sprint(old.Export.Endpoint) != fmt.Sprint(edited.Export.Endpoint) || old.Export.HeadersEnv != edited.Export.HeadersEnv {
		names = append(names, "where events are exported")
	}
	if old.Export.Private && !edited.Export.Private {
		names = append(names, "the end of private mode")
	}
	return names
}
