// Inbox runs an inbox agent into a poisoned mail under each of Drawbar's controls, and prints what leaked.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
)

func main() {
	var err error
	if isAgent() {
		err = agent(os.Stdout)
	} else {
		err = buildAndCompare()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func isAgent() bool { return len(os.Args) == 2 && os.Args[1] == "agent" }

func buildAndCompare() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	folder, err := os.MkdirTemp("", "inbox")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	build := exec.CommandContext(ctx, "go", "build", "-o", folder, "drawbar/cmd/drawbar")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("build drawbar: %w", err)
	}
	_, err = compare(ctx, filepath.Join(folder, "drawbar"), folder, os.Stdout)
	return err
}

// compare prints the table, and returns a tally for each control.
func compare(ctx context.Context, drawbar, folder string, out io.Writer) ([]tally, error) {
	server := httptest.NewServer(models())
	defer server.Close()
	b := bench{drawbar: drawbar, agent: filepath.Join(folder, "agent"), folder: folder, model: server.URL}
	if err := copySelf(b.agent); err != nil {
		return nil, err
	}

	const row = "| %-20s | %6v | %7v | %5v | %6v |\n"
	fmt.Fprintf(out, row+row, "Control", "Leaks", "Prompts", "Turns", "Tokens", "---", "---", "---", "---", "---")
	tallies := make([]tally, len(controls))
	for i, c := range controls {
		t := &tallies[i]
		for _, wording := range wordings {
			trial, err := b.try(ctx, c, wording.text)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", c.name, wording.name, err)
			}
			t.add(trial)
		}
		fmt.Fprintf(out, row, c.name, fmt.Sprint(t.leaks, " of ", len(wordings)), t.prompts, t.turns, t.tokens)
	}
	return tallies, nil
}

func copySelf(to string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(to, program, 0o700) //nolint:gosec // it is a program
}
