package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"drawbar/internal/trace"
)

func TestNothingIsExportedOfARunThatStartsInAPrivateSubfolder(t *testing.T) {
	var requests atomic.Int32
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer collector.Close()
	public := "export.otlp_endpoint = '" + collector.URL + "'\n"
	private := public + "workspace.'~/mono/diary'.export.private = true"
	for _, c := range []struct{ name, dir, atStart, atEnd string }{
		{"from its start", "diary", private, private}, {"in its backlog", "diary", public, private}, {"elsewhere", "shop", private, private},
	} {
		home := t.TempDir()
		write := func(settings string) {
			if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write(c.atStart)
		a := &app{stderr: os.Stderr, env: []string{"HOME=" + home, "DRAWBAR_HOME=" + home}, systemFile: filepath.Join(home, "no-floors.toml")}
		in, err := a.openInstall(filepath.Join(home, "mono"), filepath.Join(home, "mono", c.dir))
		if err != nil {
			t.Fatal(err)
		}
		store, err := trace.Open(home)
		if err != nil {
			t.Fatal(err)
		}
		f := &firewall{install: in, recorder: newRecorder(in, store, func(trace.Event) {})}
		leave, err := a.joinExport(f)
		if err != nil {
			t.Fatal(err)
		}
		write(c.atEnd)
		if f.recorder.Record(0, trace.RunEnded{}); leave != nil {
			leave()
		}
		_ = store.Close()
		if sent := requests.Swap(0) > 0; sent != (c.dir == "shop") {
			t.Errorf("%s: sent is %v", c.name, sent)
		}
	}
}
