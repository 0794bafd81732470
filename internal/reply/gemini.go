package reply

import (
	"errors"

	"drawbar/internal/flow"
)

// gemini reads generateContent, where every chunk has the shape of a whole reply.
type gemini struct {
	*reader
	lanes   map[int]*lane
	blocked bool // the provider refused the prompt, and so has no candidate
}

func newGemini(r *reader) *gemini { return &gemini{reader: r, lanes: map[int]*lane{}} }

func (g *gemini) read(f *frame) {
	if f.root.reportsError() {
		g.abandon()
	}
	for _, chunk := range []value{f.root, f.root.get("response")} { // Code Assist wraps it
		g.blocked = g.blocked || chunk.get("promptFeedback").get("blockReason").exists()
		g.count(chunk.get("usageMetadata"))
		for i, candidate := range chunk.get("candidates").all() {
			g.candidate(f, candidate.get("index").index(i), candidate)
		}
	}
}

func (g *gemini) count(usage value) {
	counted := flow.Usage{
		Input:  usage.get("promptTokenCount").count() + usage.get("toolUsePromptTokenCount").count(),
		Output: usage.get("candidatesTokenCount").count() + usage.get("thoughtsTokenCount").count(),
	}
	if counted != (flow.Usage{}) {
		g.usage = counted
	}
}

func (g *gemini) candidate(f *frame, index int, candidate value) {
	l := g.lanes[index]
	if l == nil {
		l = &lane{text: text{reader: g.reader}}
		g.lanes[index] = l
		g.keep(overhead)
	}
	content, reason := candidate.get("content"), candidate.get("finishReason")
	parts, ends := content.get("parts"), reason.text() != "" || g.whole()
	var lastWords value
	for _, p := range parts.all() {
		if words := wordsOf(p); words.escaped() != "" {
			lastWords, l.finished = words, false
		}
	}
	l.finished = l.finished || ends
	kept := false
	for _, p := range parts.all() {
		words, use := wordsOf(p), p.get("functionCall")
		c := g.callOf(f, use)
		f.then(func() {
			if l.cut {
				p.remove()
				return
			}
			kept = true
			said := l.write(words.text())
			if c != nil && c.verdict == dropped {
				p.replace(textPart(said + l.stop()))
				return
			}
			if ends && words.exists() && words == lastWords {
				said += l.close()
			}
			if words.setText(said); c != nil && c.rewritten {
				use.set("args", c.arguments)
			}
		})
	}
	f.then(func() {
		tail := ""
		if ends {
			tail = l.close()
		}
		switch {
		case parts.exists() && (tail != "" || l.cut && !kept):
			parts.add(textPart(tail))
		case tail != "" && content.is('{'):
			content.set("parts", "["+textPart(tail)+"]")
		case tail != "":
			candidate.set("content", `{"role":"model","parts":[`+textPart(tail)+"]}")
		}
		if l.cut && g.refused() && reason.exists() {
			reason.setText("STOP")
		}
	})
}

func textPart(text string) string { return `{"text":` + quote(text) + `}` }

// wordsOf returns the text of a part that is not a thought. A thoughtSignature
// beside it stands for the thinking that came before, and stays as it is.
func wordsOf(part value) value {
	if part.get("thought").raw == "true" {
		return value{}
	}
	return part.get("text")
}

func (g *gemini) callOf(f *frame, use value) *call {
	if !use.exists() {
		return nil
	}
	c := g.begin(f, use.get("id").text(), use.get("name").text())
	if use.get("partialArgs").exists() || use.get("willContinue").raw == "true" {
		c.doubt(errors.New("its arguments come as partialArgs, which Drawbar does not read"))
	}
	c.finish(use.get("args").raw)
	return c
}

func (g *gemini) complete() bool {
	for _, l := range g.lanes {
		if !l.finished {
			return false
		}
	}
	return len(g.lanes) > 0 || g.blocked
}

// keepAlive is a blank line, as a comment makes Gemini CLI lose the rest of the stream.
func (*gemini) keepAlive() string { return "\n" }
