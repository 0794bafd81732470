package models

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

//go:embed builtin
var embeddedFiles embed.FS

func embedded() fs.FS {
	folder, _ := fs.Sub(embeddedFiles, "builtin") // fails only for a name that is not valid
	return folder
}

// binaryIdentity changes when Drawbar is upgraded. It spares each start the hashing of the embedded weights.
func binaryIdentity() string {
	path, _ := os.Executable()
	running := path
	if runtime.GOOS == "linux" {
		running = "/proc/self/exe" // still this build, after another has replaced it
	}
	info, err := os.Stat(running)
	if err != nil {
		return time.Now().String() // matches no receipt, so the weights are compared
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

func (s *Store) hasWeights() error {
	for _, name := range []string{weightsFile, tokenizerFile, configFile} {
		if _, err := fs.Stat(s.builtin, name); err != nil {
			return fmt.Errorf("this build of Drawbar has no built-in model: %s was not in internal/models/builtin\n"+
				"hint: name a hub id or a folder in detect.model", name)
		}
	}
	return nil
}

func (s *Store) builtinSize() (size int64) {
	entries, _ := fs.ReadDir(s.builtin, ".")
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// builtinOrder versions the built-in model by its content.
func (s *Store) builtinOrder() (*order, error) {
	if err := s.hasWeights(); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(s.builtin, ".")
	if err != nil {
		return nil, err
	}
	o, whole := &order{name: Builtin, receipt: receipt{Binary: s.binary}}, sha256.New()
	for _, entry := range entries {
		sum := sha256.New()
		size, err := s.copyBuiltin(sum, entry.Name())
		if err != nil {
			return nil, err
		}
		o.Files = append(o.Files, file{Name: entry.Name(), Size: size, SHA256: hex.EncodeToString(sum.Sum(nil))})
		fmt.Fprintf(whole, "%x %s\n", sum.Sum(nil), entry.Name())
	}
	o.Version = hex.EncodeToString(whole.Sum(nil))[:12]
	o.assemble = func(ready string) error {
		for _, f := range o.Files {
			err := create(filepath.Join(ready, f.Name), func(w io.Writer) error {
				_, err := s.copyBuiltin(w, f.Name)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	return o, nil
}

func (s *Store) copyBuiltin(w io.Writer, name string) (int64, error) {
	content, err := s.builtin.Open(name)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(w, content)
}

// refreshWait bounds a start's wait for a pull that holds the built-in model while it downloads another.
const refreshWait = 5 * time.Second

// refreshBuiltin makes the installed built-in model this binary's. It returns nil if that is left to a pull.
func (s *Store) refreshBuiltin() (*receipt, error) {
	o, err := s.builtinOrder()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), refreshWait)
	defer cancel()
	job := &Job{store: s, orders: []*order{o}}
	switch err := job.Run(ctx, nil); {
	case err == nil:
		return &o.receipt, nil
	case ctx.Err() != nil:
		return nil, nil
	default:
		return nil, fmt.Errorf("refresh the built-in model: %w", err)
	}
}
