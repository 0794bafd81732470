// Generate writes what a release holds besides the programs: man pages, shell
// completions and the licences of what is linked in. Run it in the module's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"drawbar/internal/cli"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: generate VERSION FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func generate(version, dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	// A command that has gone must not leave its page behind.
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Commands()
	return errors.Join(
		writeManual(root, version, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "drawbar.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_drawbar")),
		root.GenFishCompletionFile(filepath.Join(completions, "drawbar.fish"), true),
		writeLicences(filepath.Join(dir, "THIRD-PARTY-LICENSES")),
	)
}
