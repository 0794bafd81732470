package models

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"drawbar/internal/config"
	"drawbar/internal/flow"
)

func TestWithNoModelSetTheTierIsOnExactlyWhenTheBuiltInOneWasPulled(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(Runtime, guard))
	want(t, w.resolve(""), "{false  map[] []}")
	must(t, w.pull(Builtin))
	plan := w.resolve("")
	want(t, []any{plan.Enabled, len(plan.Folders), plan.Missing}, "[true 3 []]")
	want(t, w.resolve(config.ModelOff), "{false  map[] []}")

	must(t, os.Remove(plan.Runtime), os.RemoveAll(plan.Folders[flow.Rules]))
	plan = w.resolve("")
	want(t, []any{plan.Enabled, plan.Runtime, plan.Missing}, "[true  [runtime]]")
	wantFile(t, filepath.Join(plan.Folders[flow.Rules], weightsFile), "weights")
}

func TestEachSurfaceHasItsOwnModel(t *testing.T) {
	w := newWorld(t)
	settings := config.Detect{Model: config.ModelBuiltin, Models: map[flow.Surface]config.Model{flow.Rules: "acme/guard", flow.ToolDescription: config.ModelOff}}
	plan, err := w.store().Resolve(settings)
	must(t, err)
	want(t, plan, "{true  map[rules: tool_result:] [runtime builtin acme/guard]}")
	want(t, Needs(settings), "[runtime builtin acme/guard]")

	must(t, w.pull(plan.Missing...))
	plan, err = w.store().Resolve(settings)
	must(t, err)
	want(t, []any{slices.Sorted(maps.Keys(plan.Folders)), plan.Missing}, "[[rules tool_result] []]")
	wantFile(t, filepath.Join(plan.Folders[flow.Rules], weightsFile), w.weights())
	wantFile(t, filepath.Join(plan.Folders[flow.ToolResult], weightsFile), "weights")

	want(t, Needs(config.Detect{Model: config.ModelOff}), "[]")
	want(t, Needs(config.Detect{Model: "/folder"}), "[runtime]")
	want(t, Needs(config.Detect{Runtime: "/lib.so"}), "[builtin]")
}

func TestAnUpgradeRefreshesTheBuiltInModel(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(Runtime, Builtin))
	first := w.resolve("").Folders[flow.Rules]
	w.binary = "the same weights"
	want(t, w.resolve("").Folders[flow.Rules], first)
	pin, err := w.store().receipt(Builtin)
	must(t, err)
	want(t, pin.Binary, w.binary)

	for _, weights := range []string{"Weights", "WEIGHTS"} {
		before := w.resolve("").Folders[flow.Rules]
		w.binary, w.embedded[weightsFile] = weights, &fstest.MapFile{Data: []byte(weights)}
		wantFile(t, filepath.Join(w.resolve("").Folders[flow.Rules], weightsFile), weights)
		wantFile(t, filepath.Join(before, configFile), "{ }") // for a run that is still going
	}
	if _, err := os.Stat(first); err == nil {
		t.Error("the oldest version was kept")
	}
}

func TestAnUpgradeThatPinsAnotherRuntimeMissesIt(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(Runtime, Builtin))
	s := w.store()
	s.release.version = "1.31.0-test"
	plan, err := s.Resolve(config.Detect{})
	must(t, err)
	want(t, plan.Missing, "[runtime]")
}

func TestAFaultThatNoPullMendsIsAnErrorAndLeavesTheTierOn(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(Builtin))
	check := func(cause string) {
		t.Helper()
		plan, err := w.store().Resolve(config.Detect{})
		wantError(t, err, cause)
		want(t, []any{plan.Enabled, len(plan.Folders)}, "[true 3]")
	}
	w.binary = "without weights"
	delete(w.embedded, weightsFile)
	check("this build of Drawbar has no built-in model")
	wantError(t, w.pull(Builtin), "this build of Drawbar has no built-in model")
	must(t, os.WriteFile(filepath.Join(w.store().home(Builtin), receiptFile), []byte("{"), 0o600))
	check("the receipt of builtin is damaged")
}

func TestTheUsersOwnFilesAreChecked(t *testing.T) {
	w := newWorld(t)
	dir := t.TempDir()
	settings := config.Detect{Model: config.Model(dir), Runtime: filepath.Join(dir, "lib.so")}
	write := func(name, content string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	resolve := func() error {
		_, err := w.store().Resolve(settings)
		return err
	}
	wantError(t, resolve(), "model.onnx: no such file")
	wantError(t, resolve(), fmt.Sprintf("use the runtime %q: no such file", settings.Runtime))
	must(t, os.Mkdir(filepath.Join(dir, "onnx"), 0o700))
	write("lib.so", "\x7fELF")
	write(configFile, "\ufeff{}")
	write(tokenizerFile, "{}")
	for content, cause := range map[string]string{
		"":                         "it is empty",
		"\r\n<HTML><H1>403":        "it is an HTML page",
		"<?xml version=\"1.0\"?>…": "it is an HTML page",
		"version https://git-lfs.github.com/spec/v1\n": "it is a Git LFS pointer",
	} {
		write(weightsPath, content)
		wantError(t, resolve(), "model.onnx: "+cause)
	}
	write(weightsPath, "\x08\x06")
	plan, err := w.store().Resolve(settings)
	must(t, err)
	want(t, []any{plan.Runtime, plan.Folders[flow.Rules], plan.Missing}, fmt.Sprint([]any{settings.Runtime, dir, "[]"}))

	w.host.Project = dir
	wantError(t, resolve(), "model.onnx: it is in the project")
	wantError(t, resolve(), `lib.so": it is in the project`)
}

func TestTheTierIsOfferedOnceAndOnlyToThoseWhoHaveNotChosen(t *testing.T) {
	w := newWorld(t)
	offer := func(settings config.Detect) string { return fmt.Sprintln(w.store().Offer(settings)) }
	const none = "{[] 0 0} false\n"
	want(t, offer(config.Detect{}), fmt.Sprintf("{[runtime builtin] %d 50012} true\n", len(w.archive)))
	want(t, offer(config.Detect{Runtime: "/lib.so"}), "{[builtin] 0 12} true\n")
	want(t, offer(config.Detect{Model: config.ModelOff}), none)
	must(t, w.store().MarkOffered())
	want(t, offer(config.Detect{}), none)

	w = newWorld(t)
	must(t, w.pull(Builtin))
	want(t, offer(config.Detect{}), none)
	_, err := w.store().Remove(Builtin)
	must(t, err)
	want(t, offer(config.Detect{}), none)

	w = newWorld(t)
	delete(w.embedded, weightsFile)
	want(t, offer(config.Detect{}), none)
}

func BenchmarkResolve(b *testing.B) {
	w := newWorld(b)
	must(b, w.pull(Runtime, Builtin))
	for s := w.store(); b.Loop(); {
		_, _ = s.Resolve(config.Detect{})
	}
}
