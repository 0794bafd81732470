package models

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"drawbar/internal/config"
	"drawbar/internal/flow"
)

const nothing = "runtime available, builtin available"

func TestAPullStatesItsSizesAndThenInstallsOnlyTheLibrary(t *testing.T) {
	w := newWorld(t)
	job, err := w.store().Prepare(t.Context(), w.options(), Needs(config.Detect{}))
	must(t, err)
	parts := job.Parts()
	want(t, parts[0], fmt.Sprint(Part{Name: Runtime, Version: "1.30.0-test", From: w.server.Listener.Addr().String(), Download: int64(len(w.archive)), Disk: 50_000}))
	want(t, []any{parts[1].Name, parts[1].Download, parts[1].Disk}, "[builtin 0 12]")
	want(t, []any{filesIn(t, w.state), w.ranges("")}, "[[] []]")

	var last Progress
	must(t, job.Run(t.Context(), func(p Progress) {
		if p.Name == Runtime {
			last = p
		}
	}))
	want(t, last, fmt.Sprint(Progress{Runtime, Unpacking, int64(len(w.archive)), int64(len(w.archive))}))
	plan := w.resolve("")
	wantFile(t, plan.Runtime, w.library)
	want(t, filesIn(t, filepath.Dir(plan.Runtime)), "[lib.so]")
	wantFile(t, filepath.Join(plan.Folders[flow.Rules], weightsFile), "weights")
	want(t, filesIn(t, w.store().partial("")), "[]")

	w.host.Env = nil // with neither npm nor the network
	must(t, w.pull(Runtime, Builtin))
	want(t, len(w.ranges("")), "1")
}

func TestAPullMendsAFileThatWasChanged(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(Runtime))
	library := w.resolve("builtin").Runtime
	must(t, os.WriteFile(library, []byte(noise(9, len(w.library))), 0o600), w.pull(Runtime))
	wantFile(t, library, w.library)
}

func TestTheRuntimeNamesWhatStandsInItsWay(t *testing.T) {
	for variable, cause := range map[string]string{
		"PATH=/nowhere": "there is no npm in PATH",
		"REGISTRY=":     "npm names no HTTP registry",
	} {
		w := newWorld(t)
		w.host.Env = append(w.host.Env, variable)
		err := w.pull(Runtime, Builtin)
		wantError(t, err, cause)
		wantError(t, err, "detect.runtime")
		want(t, w.statuses(), nothing)
	}
	w := newWorld(t)
	w.on(".tgz", func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusUnauthorized) })
	wantError(t, w.pull(Runtime, Builtin), "answered 401 Unauthorized\nhint: Drawbar sends no npm login")
	want(t, w.statuses(), nothing)

	s := w.store()
	s.release.platform, s.release.library = "darwin-amd64", file{}
	wantError(t, s.Pull(t.Context(), w.options(), []Name{Runtime}, nil), "no ONNX Runtime library for darwin-amd64")
}

func TestWhatIsNotThePinnedFileIsNeverInstalled(t *testing.T) {
	const page = "\ufeff\n<!DOCTYPE html><title>Sign in</title>"
	for name, suffix := range map[Name]string{Runtime: ".tgz", guard: ".onnx"} {
		w := newWorld(t)
		size := map[Name]int{Runtime: len(w.archive), guard: len(w.weights())}[name]
		for content, cause := range map[string]string{
			page:             "sent an HTML page",
			noise(7, size):   "not the pinned",
			noise(7, size+1): fmt.Sprintf("it has %d bytes on the server", size+1),
			"":               "it has 0 bytes on the server",
		} {
			w.on(suffix, func(rw http.ResponseWriter, r *http.Request) { serve(rw, r, content) })
			wantError(t, w.pull(name), cause)
			want(t, w.resolve(config.Model(guard)).Missing, "[runtime acme/guard]")
		}
		w.on("", nil)
		must(t, w.pull(name))
	}
}

func TestAPageThatWasCommittedAsAModelFailsThoughItsHashMatches(t *testing.T) {
	w := newWorld(t)
	w.commit(map[string]string{weightsFile: "<html>Not Found</html>", configFile: "{}", tokenizerFile: "{}"})
	wantError(t, w.pull(guard), "HTML page")
}

func TestABrokenDownloadGoesOnFromWhereItStopped(t *testing.T) {
	w := newWorld(t)
	w.on(".onnx", func(rw http.ResponseWriter, _ *http.Request) {
		w.on("", nil)
		sendHalf(rw, w.weights())
	})
	must(t, w.pull(guard))
	want(t, w.ranges(".onnx"), "[ bytes=50000-]")
	wantFile(t, filepath.Join(w.resolve("acme/guard").Folders[flow.Rules], weightsFile), w.weights())
}

// failHalfway leaves half of content in a partial download.
func (w *world) failHalfway(content string) error {
	w.on(".onnx", func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			rw.WriteHeader(http.StatusGone)
			return
		}
		sendHalf(rw, content)
	})
	defer w.on("", nil)
	return w.pull(Runtime, guard)
}

func TestTheNextPullResumesAFailedOne(t *testing.T) {
	w := newWorld(t)
	wantError(t, w.failHalfway(w.weights()), "pull acme/guard: download onnx/model.onnx: ")
	want(t, w.statuses(), "runtime installed, builtin available, acme/guard partial")
	job, err := w.store().Prepare(t.Context(), w.options(), []Name{guard})
	must(t, err)
	want(t, job.Parts()[0].Download, "50000")
	must(t, job.Run(t.Context(), nil))
	want(t, []any{w.ranges(".onnx"), len(w.ranges(configFile))}, "[[ bytes=50000- bytes=50000-] 1]")
}

func TestAResumeSurvivesABadStartAndAServerWithNoRanges(t *testing.T) {
	w := newWorld(t)
	wantError(t, w.failHalfway(noise(7, 100_000)), "410")
	must(t, w.pull(guard))

	w = newWorld(t)
	wantError(t, w.failHalfway(w.weights()), "410")
	w.on(".onnx", func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, w.weights()) })
	must(t, w.pull(guard))
	wantFile(t, filepath.Join(w.resolve("acme/guard").Folders[flow.Rules], weightsFile), w.weights())
}

func TestAServerThatKeepsFailingIsGivenUpOn(t *testing.T) {
	w := newWorld(t)
	w.on(".tgz", func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusBadGateway) })
	wantError(t, w.pull(Runtime), "502")
	want(t, len(w.ranges(".tgz")), "3")
}

// hold stops the weights halfway until the returned function is called.
func (w *world) hold() (release func()) {
	released := make(chan struct{})
	w.on(".onnx", func(rw http.ResponseWriter, r *http.Request) {
		sendHalf(rw, w.weights())
		select {
		case <-released:
			fmt.Fprint(rw, w.weights()[50_000:])
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

func halfway(then func()) func(Progress) {
	return func(p Progress) {
		if p.Name == guard && p.Done >= 50_000 {
			then()
		}
	}
}

func TestACancelledPullIsUndoneWholeUnlessItIsToBeKept(t *testing.T) {
	for keep, left := range map[bool]string{false: nothing, true: "runtime installed, builtin installed, acme/guard partial"} {
		w := newWorld(t)
		w.hold()
		ctx, cancel := context.WithCancel(t.Context())
		err := w.store().Pull(ctx, Options{Client: w.server.Client(), KeepIfCancelled: keep}, []Name{guard, Builtin, Runtime}, halfway(cancel))
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		want(t, w.statuses(), left)
		if size := diskUse(w.state); !keep && size != 0 {
			t.Errorf("%d bytes are left", size)
		}
	}
}

func TestPullsAtOnceShareOneDownload(t *testing.T) {
	w := newWorld(t)
	release, begun, first := w.hold(), make(chan struct{}), make(chan error)
	go func() {
		first <- w.store().Pull(t.Context(), w.options(), []Name{guard}, halfway(sync.OnceFunc(func() { close(begun) })))
	}()
	<-begun
	_, err := w.store().Remove(guard)
	wantError(t, err, "another process is pulling it")

	// One that gives up waiting leaves the other's download alone.
	ctx, cancel := context.WithCancel(t.Context())
	wantError(t, w.store().Pull(ctx, w.options(), []Name{guard}, halfway(cancel)), "cancelled")

	var stages []Stage
	must(t, w.store().Pull(t.Context(), w.options(), []Name{guard}, func(p Progress) {
		stages = append(stages, p.Stage)
		halfway(release)(p)
	}), <-first)
	want(t, []any{stages[0], len(w.ranges(".onnx"))}, "[waiting for another pull 1]")
}

func TestAPullThatWouldFillTheDiskDoesNotStart(t *testing.T) {
	w := newWorld(t)
	s := w.store()
	s.freeSpace = func(string) (int64, error) { return spare + 60_000, nil } // the library fits, but not beside its archive
	wantError(t, s.Pull(t.Context(), w.options(), []Name{Runtime}, nil), "the pull needs 34 MB in")
	want(t, w.ranges(""), "[]")
}

func TestRemoveTakesTheFilesThePinAndAnyUnfinishedDownload(t *testing.T) {
	w := newWorld(t)
	wantError(t, w.failHalfway(w.weights()), "410")
	must(t, w.pull(Builtin))
	for _, name := range []Name{guard, Builtin, Runtime} {
		if freed, err := w.store().Remove(name); err != nil || freed == 0 {
			t.Errorf("%s: freed %d, %v", name, freed, err)
		}
	}
	want(t, []any{w.statuses(), diskUse(w.state), w.resolve("").Enabled}, "["+nothing+" 0 false]")
	_, err := w.store().Remove(guard)
	wantError(t, err, "remove acme/guard: it is not installed")
}

func TestANameNeverLeadsOutOfTheStore(t *testing.T) {
	w := newWorld(t)
	for _, text := range []string{"", ".", "..", "../x", "a/..", "/etc", "a/b/c", "a/b@../../c", "a/b@", "a/b\n", "off", strings.Repeat("a", 200) + "/b"} {
		wantError(t, w.pull(Name(text)), "or a hub id")
		_, err := w.store().Remove(Name(text))
		wantError(t, err, "not installed")
	}
}
