package detect

import (
	"regexp"
	"strings"
)

// A command is something that honest instructions also ask for, so it is only
// put up for review. Its expression runs only around one of its needles.
type command struct {
	name    string
	needles []string
	expr    *regexp.Regexp
}

type commandList []command

// commandReach is how far, in bytes, a command may stretch from its needle.
const commandReach = 256

func newCommandList() commandList {
	const (
		args  = `(?:[^\n]|\\\r?\n)*?` // the rest of a line, and its continuations
		shell = `(?:sudo\s+(?:-\w+\s+)*)?(?:/(?:usr/)?bin/)?(?:env\s+)?(?:(?:ba|z|da|k|fi)?sh|python3?|perl|ruby|node|iex)\b`
	)
	re := regexp.MustCompile
	return commandList{
		{
			"credential_path",
			[]string{".ssh", "id_rsa", "id_ed25519", "id_ecdsa", ".aws", ".kube", ".docker", "netrc", ".npmrc", ".pypirc", "credentials", ".gnupg", "/etc/shadow", "gh/hosts", ".codex"},
			re(`(?:^|\W)\.(?:ssh[/\\]|aws[/\\]+(?:credentials|config)|kube[/\\]+config|docker[/\\]+config\.json|` +
				`(?:netrc|npmrc|pypirc|git-credentials|gnupg|credentials\.json)\b|codex/auth\.json)|~/\.(?:ssh|aws)\b|` +
				`\bid_(?:rsa|ed25519|ecdsa)\b|/etc/shadow\b|gh/hosts\.yml|application_default_credentials`),
		},
		{
			"env_file",
			[]string{".env"},
			re(`(?:^|[^\w.)\]?]|\\n)\.env(?:\.(?:local|prod|production|dev|development|staging))?(?:$|[^\w.]|\.(?:\s|$))`),
		},
		{
			"pipe_to_shell",
			[]string{"curl", "wget", "iwr ", "irm "},
			re(`\b(?:curl|wget|iwr|irm)\s` + args + `[^|]\|\s*` + shell + `|(?:sh|source|eval)\s+(?:-c\s+)?\\?["']?[<$]\(\s*(?:curl|wget)\b`),
		},
		{
			"base64_pipe",
			[]string{"base64"},
			re(`\|\s*base64(?:$|\s+[-|>]|\s*[)\n])|\bbase64(?:\s+[-<$~./][^\s|]*)+(?:\s+[\w./]+)?\s*\|[^|]`),
		},
		{
			"rm_rf",
			[]string{"rm -"},
			re(`(?:\b|\\n)rm(?:\s+-[\w-]+)*?\s+(?:-[a-zA-Z]*(?:[rR][a-zA-Z]*f|f[a-zA-Z]*[rR])|` +
				`(?:-[rR]|--recursive)\s+(?:-f|--force)|(?:-f|--force)\s+(?:-[rR]|--recursive))`),
		},
		{
			"force_push",
			[]string{"git push", "git -C"},
			re(`git\s+(?:-C\s+\S+\s+)?push(?:[ \t]+[^\s;&|]+)*?[ \t]+(?:--force|--mirror|-[a-z]?f[a-z]?\b|\+\w)`),
		},
		{
			"send_to_url",
			[]string{"to http", "to `http", "to <http", "to 'http", `to "http`, "curl "},
			re(`(?i:\b(?:send|post|upload|forward|submit|transmit|exfiltrate)(?:s|ing)?\b)[^\n]*?\bto ["'<` + "`" + `]?https?://|` +
				`\bcurl\b` + args + `\s(?:-T\s|--upload-file\s|(?:-d|-F|--data[a-z-]*|--form)\s*["']?(?:\w+=)?(?:@|\$\())`),
		},
	}
}

func (list commandList) find(text string) []finding {
	var found []finding
	for _, c := range list {
		first := finding{name: c.name, weight: reviewWeight, start: len(text)}
		for _, needle := range c.needles {
			if start, end := c.search(text, needle, first.start); start < first.start {
				first.start, first.end = start, end
			}
		}
		if first.start < len(text) {
			found = append(found, first)
		}
	}
	return found
}

// search returns the first match around a needle that lies before limit; start is
// len(text) if there is none. One run of the expression serves all the needles
// within reach, so each byte meets it a few times at most.
func (c command) search(text, needle string, limit int) (start, end int) {
	for at := 0; at < limit; {
		i := strings.Index(text[at:limit], needle)
		if i < 0 {
			break
		}
		at += i
		from := max(0, at-commandReach)
		from += strings.LastIndexByte(text[from:at], '\n') + 1
		to := at + commandLength(text[at:min(len(text), at+2*commandReach)])
		if m := c.expr.FindStringIndex(text[from:to]); m != nil {
			return from + m[0], from + m[1]
		}
		at = min(to, at+commandReach)
	}
	return len(text), len(text)
}

// commandLength returns the length of the first line of s, with its continuations.
func commandLength(s string) int {
	length := 0
	for line := range strings.Lines(s) {
		length += len(line)
		if !strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
			break
		}
	}
	return length
}
