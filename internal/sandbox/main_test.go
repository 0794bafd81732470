//go:build linux

package sandbox

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { Init(); os.Exit(m.Run()) }
func TestCheck(t *testing.T) { if err := Check(); err != nil { t.Fatal(err) } }
