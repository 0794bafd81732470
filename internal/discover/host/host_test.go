package host

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestInProjectFollowsEveryLink(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	must(t, os.Mkdir("shop", 0o700), os.Mkdir("shopping", 0o700),
		os.Symlink("shop", "into"), os.Symlink("../shopping", "shop/out"), os.Symlink("shop/out", "through"),
		os.Symlink("shop/later", "dangling"), os.Symlink("shopping", "beside"), os.Symlink("loop", "loop"))
	h := Host{Project: filepath.Join(dir, "into")}
	for path, want := range map[string]bool{
		"shop": true, "shop/new/file": true, "into/file": true, "shop/out/file": true, "through/file": true, "dangling": true, "loop": true,
		"shopping/file": false, "beside/file": false, ".": false,
	} {
		if got := h.InProject(path); got != want {
			t.Errorf("InProject(%q) = %v", path, got)
		}
	}
}

func TestRunUsesNothingFromTheProject(t *testing.T) {
	project, bin, linked := t.TempDir(), t.TempDir(), t.TempDir()
	t.Chdir(project)
	must(t, os.WriteFile("tool", []byte("#!/bin/sh\necho planted"), 0o700),
		os.Symlink(filepath.Join(project, "tool"), filepath.Join(linked, "tool")),
		os.WriteFile(filepath.Join(bin, "tool"), []byte(`#!/bin/sh`+"\n"+`echo "$(pwd) $PATH $OPTIONS $KEPT"`), 0o700))
	h := Host{Project: project, Env: []string{
		"PATH=" + strings.Join([]string{".", "", project, linked, bin}, ":"), "OPTIONS=--require=" + linked + "/tool", "KEPT=yes",
	}}
	if got, err := h.Run(nil, "tool"); err != nil || string(got) != "/ "+linked+":"+bin+"  yes\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := h.Run(nil, "sh"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a tool outside the given PATH: %v", err)
	}
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"a": "é"}`)
	must(t, err)
	path := filepath.Join(t.TempDir(), "settings.json")
	for _, text := range []string{`{"a": "é"}`, "\ufeff{\r\n\"a\": \"é\"\r\n}\r\n", utf16, `{/* b */ "a": "é",} // end`} {
		var got struct{ A string }
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if err := Load(path, DecodeJSON, &got); err != nil || got.A != "é" {
			t.Errorf("%q: got %q, %v", text, got.A, err)
		}
	}
}

func TestLoadNamesTheCauseButQuotesNoContent(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("fifo", 0o600), os.WriteFile("json", []byte("{\n\"a\": hunter2}"), 0o600),
		os.WriteFile("toml", []byte("\n\na = hunter2"), 0o600), os.WriteFile("deep", []byte(strings.Repeat("[", 1<<22)), 0o600),
		os.WriteFile("deep.toml", []byte("a="+strings.Repeat("[", 1<<24)), 0o600),
		os.WriteFile("huge", nil, 0o600), os.Truncate("huge", MaxFile+1))
	for path, want := range map[string]string{
		"fifo": "not a regular file", "json": "JSON at line 2", "toml": "TOML at line 3",
		"deep": "not valid JSON", "deep.toml": "TOML", "huge": "larger than 64 MiB",
	} {
		decode := DecodeJSON
		if strings.HasSuffix(path, "toml") {
			decode = DecodeTOML
		}
		if err := Load(path, decode, &map[string]any{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
	must(t, Load("missing", DecodeJSON, nil))
}
