package script

import (
	"strings"
	"testing"
)

func FuzzEscapedTextStaysInsideItsString(f *testing.F) {
	f.Add("await tools.apply_patch(`a`)", "x`${y}\\")
	f.Add("const p = String.raw`a`; text(await tools.exec_command({cmd: 'b', workdir: \"c\"}))", `'"`)
	f.Fuzz(func(t *testing.T, source, text string) {
		literals, plain := Read(source)
		if !plain || strings.ContainsAny(text, "\r\n") {
			return
		}
		for i, l := range literals {
			escaped, ok := l.Escape(text)
			if !ok {
				continue
			}
			edited := source[:l.Start] + escaped + source[l.End:]
			if again, _ := Read(edited); len(again) != len(literals) || again[i].Value != text {
				t.Fatalf("%q in %q gives %q", text, source, edited)
			}
		}
	})
}
