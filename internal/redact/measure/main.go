// Measure prints what the built-in rules would hide in the text files under the given folders.
// With -unnamed the rules are not told the file's name, as when a command prints several.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"drawbar/internal/redact/spot"
)

const largest = 1 << 20 // more than an agent reads at once

func main() {
	unnamed := flag.Bool("unnamed", false, "do not tell the rules which file they read")
	flag.Parse()
	for _, root := range flag.Args() {
		files, size, hit := 0, 0, 0
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			if info, err := entry.Info(); err != nil || info.Size() > largest {
				return err
			}
			data, err := os.ReadFile(path)
			if err != nil || bytes.IndexByte(data, 0) >= 0 {
				return err
			}
			name := path
			if *unnamed {
				name = ""
			}
			hits := spot.Secrets(name, string(data))
			for _, h := range hits {
				fmt.Printf("%s\t%s\t%.120q\n", h.Rule, path, data[max(h.Start-30, 0):h.End])
			}
			files, size, hit = files+1, size+len(data), hit+min(len(hits), 1)
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Fprintf(os.Stderr, "%s: %d of %d files (%d MB)\n", root, hit, files, size>>20)
	}
}
