package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// writeManual writes a compressed page for each command that is not hidden, and the worker's.
func writeManual(root *cobra.Command, version, dir string) error {
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: "Drawbar " + version, Manual: "Drawbar Manual"}
	if err := errors.Join(doc.GenManTree(root, header, dir), os.CopyFS(dir, os.DirFS("packaging/man"))); err != nil {
		return err
	}
	pages, err := os.ReadDir(dir)
	for _, page := range pages {
		err = errors.Join(err, compress(filepath.Join(dir, page.Name())))
	}
	return err
}

func compress(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // fails only for a level that is not valid
	_, err = w.Write(content)
	return errors.Join(err, w.Close(), os.WriteFile(path+".gz", packed.Bytes(), 0o644), os.Remove(path))
}
