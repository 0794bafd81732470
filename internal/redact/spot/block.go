package spot

import "strings"

const (
	fullLine = 40  // Base64 characters; encoders write 64 to 76
	lineGap  = 320 // bytes between two lines of a key: line numbers, a file name, headers
)

// privateKeys finds each line of a PEM or PGP private key. Either end may have been cut off.
func (s *search) privateKeys() {
	const label = "PRIVATE KEY"
	for at, open := 0, false; ; {
		i := strings.Index(s.text[at:], label)
		if i < 0 {
			return
		}
		from, head := at, s.text[at:at+i]
		at += i + len(label)
		rest, marker := strings.CutPrefix(strings.TrimPrefix(s.text[at:], " BLOCK"), "-----")
		dashes := strings.LastIndex(head, "-----")
		if !marker || dashes < 0 || s.isSample() {
			continue
		}
		begins := strings.HasPrefix(head[dashes:], "-----BEGIN")
		if begins {
			body, _, _ := strings.Cut(rest, "-----")
			start := len(s.text) - len(rest)
			s.keyLines(s.runs(start, start+len(body)), start, start+len(body))
		} else if !open {
			s.keyTail(s.runs(from, from+dashes), from+dashes)
		}
		open = begins
	}
}

// keyLines takes the full lines that follow one another from start, and a short one that ends them.
func (s *search) keyLines(runs []Range, start, end int) {
	last, taken := start, false
	for i, run := range runs {
		if run.Start-last > lineGap {
			return
		}
		// PGP puts a checksum after the short line, but that is too short to be a run.
		if run.End-run.Start >= fullLine || taken && i == len(runs)-1 && end-run.End <= lineGap && end < len(s.text) {
			s.hits, last, taken = append(s.hits, Hit{run, "private-key"}), run.End, true
		}
	}
}

// keyTail takes the lines before the end of a key whose start is not in the text.
func (s *search) keyTail(runs []Range, end int) {
	first := end
	for i := len(runs) - 1; i >= 0 && first-runs[i].End <= lineGap; i-- {
		if line := s.text[runs[i].Start:runs[i].End]; len(line) >= fullLine && random(line) {
			first = runs[i].Start
		}
	}
	for len(runs) > 0 && runs[0].Start < first {
		runs = runs[1:]
	}
	s.keyLines(runs, first, end)
}

func isBase64(c byte) bool { return class[c]&^symbol != 0 || c == '+' || c == '/' || c == '=' }

// runs returns the stretches of Base64 between start and end that are not part of a file name or a header.
func (s *search) runs(start, end int) (runs []Range) {
	for at := start; at < end; at++ {
		if s.text[at] == '\\' {
			at++ // as in \n
			continue
		}
		from := at
		for at < end && isBase64(s.text[at]) {
			at++
		}
		// A diff's plus cannot be told from the key's, so neither is part of the secret.
		run := strings.TrimLeft(s.text[from:at], "+")
		if len(run) >= shortestWord && (at == end || strings.IndexByte(":._-", s.text[at]) < 0) {
			runs = append(runs, Range{at - len(run), at})
		}
		if at > from {
			at--
		}
	}
	return runs
}

var (
	secretKind = lazy(`\bkind"?: ?"?Secret\b`)
	// An entry of YAML or indented JSON, after any line number or mark of a diff.
	entry = lazy(`^(?: *\d+(?:\t|: |→)|[+-])?( *(?:- )?)"?([\w.-]+)"?: *["']?([^\s"',]*)["']?,?\s*$`)
)

// clusterSecrets finds the values under "data" in a text that holds a Kubernetes Secret.
func (s *search) clusterSecrets() {
	if !strings.Contains(s.text, `: Secret`) && !strings.Contains(s.text, `: "Secret"`) || !secretKind().MatchString(s.text) || s.isSample() {
		return
	}
	at, depth := 0, -1
	for line := range strings.Lines(s.text) {
		if depth >= 0 || strings.Contains(line, "data") {
			switch m := entry().FindStringSubmatchIndex(line); {
			case m == nil:
			case depth >= 0 && m[3]-m[2] > depth:
				if value := line[m[6]:m[7]]; isEncoded(value) {
					s.hits = append(s.hits, Hit{Range{at + m[6], at + m[7]}, "kubernetes-secret"})
				}
			case line[m[4]:m[5]] == "data":
				depth = m[3] - m[2]
			default:
				depth = -1
			}
		}
		at += len(line)
	}
}

// isEncoded tells a Secret's values from those of a ConfigMap beside it.
func isEncoded(value string) bool {
	for i := range len(value) {
		if !isBase64(value[i]) {
			return false
		}
	}
	return len(value) >= shortestWord && len(value)%4 == 0 && (strings.HasSuffix(value, "=") || random(value))
}
