package consent

import (
	"path/filepath"
	"testing"
)

func TestARunThatEndsAsItIsAskedHasNoPrompts(t *testing.T) {
	state := t.TempDir()
	listener, err := listen(filepath.Join(socketDir(state), "ending.sock"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 4096))
			_ = conn.Close()
		}
	}()
	if prompts, err := Waiting(t.Context(), state); err != nil || len(prompts) > 0 {
		t.Errorf("got %v, %v", prompts, err)
	}
}
