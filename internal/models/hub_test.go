package models

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func TestOnlyTheConfigTheTokenizerAndTheBestExportArePulled(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(guard))
	folder := w.resolve("acme/guard").Folders[flow.ToolResult]
	want(t, filesIn(t, folder), "[config.json drawbar-injection.json model.onnx tokenizer.json]")
	wantFile(t, filepath.Join(folder, weightsFile), w.weights())
}

func TestEachLayoutOfARepositoryGivesItsFilesOrTheReason(t *testing.T) {
	for paths, expected := range map[string]string{
		"config.json tokenizer.json model.onnx model.quant.onnx":                            "config.json tokenizer.json model.onnx",
		"config.json tokenizer.json onnx/tokenizer.json onnx/model.onnx":                    "config.json onnx/tokenizer.json onnx/model.onnx",
		"config.json tokenizer.json onnx/model_quantized.onnx onnx/model_q4.onnx":           "config.json tokenizer.json onnx/model_quantized.onnx",
		"config.json tokenizer.json out/gu%ard#1.onnx out/gu%ard#1.onnx_data":               "config.json tokenizer.json out/gu%ard#1.onnx out/gu%ard#1.onnx_data",
		"config.json tokenizer.json model.safetensors":                                      "error: the repository has no ONNX export\nhint: export it",
		"config.json tokenizer.json a.onnx b.onnx":                                          "error: several ONNX files, and none is model.onnx: a.onnx, b.onnx",
		"config.json vocab.txt model.onnx":                                                  "error: the repository has no tokenizer.json",
		"../config.json ../tokenizer.json ../model.onnx config.json tokenizer.json code.py": "error: no ONNX export",
	} {
		w := newWorld(t)
		files := map[string]string{}
		for path := range strings.FieldsSeq(paths) {
			files[path] = "the content of " + path
		}
		w.commit(files)
		err := w.pull(guard)
		if cause, ok := strings.CutPrefix(expected, "error: "); ok {
			wantError(t, err, cause)
			continue
		}
		must(t, err)
		pin, err := w.store().receipt(guard)
		must(t, err)
		var got []string
		for _, f := range pin.Files {
			got = append(got, f.From)
			wantFile(t, filepath.Join(w.store().folder(guard, pin), f.Name), files[f.From])
		}
		want(t, strings.Join(got, " "), expected)
	}
}

func TestAModelStaysAtTheCommitOfItsFirstPull(t *testing.T) {
	w := newWorld(t)
	must(t, w.pull(guard))
	folder := w.resolve("acme/guard").Folders[flow.Rules]
	w.commit(map[string]string{weightsFile: "newer", configFile: "{}", tokenizerFile: "{}"})
	must(t, os.RemoveAll(folder))
	want(t, w.resolve("acme/guard").Missing, "[runtime acme/guard]")

	w.on(configFile, func(rw http.ResponseWriter, r *http.Request) { serve(rw, r, "[]") })
	wantError(t, w.pull(guard), "not the pinned "+hash("{}"))
	w.on("", nil)
	must(t, w.pull(guard))
	wantFile(t, filepath.Join(folder, weightsFile), w.weights())

	_, err := w.store().Remove(guard)
	must(t, err, w.pull(guard, guard+"@refs/pr/1"))
	wantFile(t, filepath.Join(w.resolve("acme/guard").Folders[flow.Rules], weightsFile), "newer")
	wantFile(t, filepath.Join(w.resolve("acme/guard@refs/pr/1").Folders[flow.Rules], weightsFile), w.weights())
}

func TestTheTokenGoesToTheHubAndNowhereElse(t *testing.T) {
	w := newWorld(t)
	w.host.Env = append(w.host.Env, "HF_TOKEN=made-up\n")
	seen := make(chan string, 10)
	// The same host on another port, to which net/http would pass the token.
	storage := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		seen <- "storage:" + r.Header.Get("Authorization")
		serve(rw, r, w.weights())
	}))
	defer storage.Close()
	w.on(".onnx", func(rw http.ResponseWriter, r *http.Request) {
		seen <- "hub:" + r.Header.Get("Authorization")
		if r.URL.Path != "/renamed.onnx" {
			http.Redirect(rw, r, "/renamed.onnx", http.StatusTemporaryRedirect)
			return
		}
		http.Redirect(rw, r, storage.URL+"/blob?signature=hunter2", http.StatusFound)
	})
	must(t, w.pull(guard))
	want(t, []string{<-seen, <-seen, <-seen}, "[hub:Bearer made-up hub:Bearer made-up storage:]")

	w.on(".tgz", func(rw http.ResponseWriter, r *http.Request) {
		seen <- "registry:" + r.Header.Get("Authorization")
		serve(rw, r, w.archive)
	})
	must(t, w.pull(Runtime))
	want(t, <-seen, "registry:")
}

func TestAHubOnHTTPSCannotSendUsToPlainHTTP(t *testing.T) {
	w := newWorld(t)
	hub := httptest.NewTLSServer(http.RedirectHandler(w.server.URL+"/?signature=hunter2", http.StatusFound))
	defer hub.Close()
	w.host.Env = append(w.host.Env, "HF_ENDPOINT="+hub.URL)
	err := w.store().Pull(t.Context(), Options{Client: hub.Client()}, []Name{guard}, nil)
	wantError(t, err, "without HTTPS")
	want(t, []any{w.ranges(""), strings.Contains(fmt.Sprint(err), "hunter2")}, "[[] false]")
}

func TestAHubThatCannotServeSaysWhy(t *testing.T) {
	w := newWorld(t)
	wantError(t, w.pull("acme/other"), "answered 404 Not Found\nhint: check the id")
	wantError(t, w.pull(guard+"@v9"), "404")
	for answer, cause := range map[string]string{
		"<html>Sign in</html>": "sent an HTML page",
		"hello":                "does not answer as a model hub",
		`{"sha": "../../x"}`:   `names no commit for revision "main"`,
	} {
		w.on("/main", func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, answer) })
		wantError(t, w.pull(guard), cause)
	}
	w.on("/main", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("X-Error-Message", "Access is restricted.")
		rw.WriteHeader(http.StatusForbidden)
	})
	wantError(t, w.pull(guard), `403 Forbidden: "Access is restricted."`)
	w.on(w.main, func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(rw, `[{"type":"file","path":"model.onnx","size":9,"oid":%[1]q,"lfs":{"oid":"****"}},
			{"type":"file","path":"config.json","size":2,"oid":%[1]q}, {"type":"file","path":"tokenizer.json","size":2,"oid":%[1]q}]`, w.main)
	})
	wantError(t, w.pull(guard), `gives no hash for "model.onnx"`)
	w.host.Env = append(w.host.Env, "HF_ENDPOINT=hub.example")
	wantError(t, w.pull(guard), "HF_ENDPOINT is not a URL")
}
