// Command words shows the trainer a text exactly as the built-in model will read it.
//
// For each JSON string on its input it writes one line: the text's pieces with tabs
// between them, each as its words with spaces between them.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"drawbar/internal/detect"
	"drawbar/internal/detect/learned"
)

func main() {
	if err := run(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(in io.Reader, out io.Writer) error {
	texts, w := json.NewDecoder(in), bufio.NewWriter(out)
	for {
		var text string
		if err := texts.Decode(&text); errors.Is(err, io.EOF) {
			return w.Flush()
		} else if err != nil {
			return fmt.Errorf("read a text: %w", err)
		}
		var line []byte
		var splitter learned.Splitter
		for piece := range detect.Pieces(text) {
			splitter.Split(piece.Text, func(word []byte) { line = append(append(line, word...), ' ') })
			line = append(line, '\t')
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return fmt.Errorf("write the words: %w", err)
		}
	}
}
