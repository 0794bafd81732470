package tool

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm/wire"
)

// Paths is a set of files and folders. The zero value is empty.
type Paths struct{ named, except *regexp.Regexp }

// NewPaths reads patterns in which "*" is part of a name and "**" any folders. One that starts with "/"
// is absolute, and any other matches at any depth. A folder covers what is below it. "!" starts an exception.
func NewPaths(written ...string) (Paths, error) {
	var named, except []string
	for _, text := range written {
		text, excepted := strings.CutPrefix(text, "!")
		if text = path.Clean(text); text == "." || text == ".." || strings.HasPrefix(text, "../") {
			return Paths{}, fmt.Errorf("%q names no file or folder", text)
		}
		start := `(?:^|/)`
		if path.IsAbs(text) {
			start = `^`
		}
		source := start + strings.NewReplacer(`/\*\*/`, `/(?:.*/)?`, `\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`).
			Replace(regexp.QuoteMeta(strings.TrimSuffix(text, "/")))
		if excepted {
			except = append(except, source)
		} else {
			named = append(named, source)
		}
	}
	var paths Paths
	var err error
	if paths.named, err = anyOf(named); err == nil {
		paths.except, err = anyOf(except)
	}
	return paths, err
}

// anyOf ignores letter case, as macOS does.
func anyOf(sources []string) (*regexp.Regexp, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	return regexp.Compile(`(?i)(?:` + strings.Join(sources, "|") + `)(?:/|$)`)
}

func (p Paths) names(file string) bool   { return p.named != nil && p.named.MatchString(file) }
func (p Paths) excepts(file string) bool { return p.except != nil && p.except.MatchString(file) }

// PathLabels returns the labels of the paths that a file name, a command or a call's arguments name.
// It goes by names alone: it cannot see a link, or what a recursive search reads.
func (r *Rules) PathLabels(text string) flow.Labels {
	data := []byte(text)
	if value, err := wire.Parse(data); err == nil && value.Kind() != wire.Scalar {
		return r.labelsIn(node{value, data})
	}
	return r.wordLabels(text)
}

// CallLabels is PathLabels for a call, without what only mentions a file: a task, a question, or the code in a patch.
func (r *Rules) CallLabels(kind Kind, arguments string) flow.Labels {
	if kind == Inert {
		return 0
	}
	if strings.Contains(arguments, "*** Begin Patch") {
		arguments = patch().ReplaceAllStringFunc(arguments, func(text string) string {
			return strings.Join(patchedFile().FindAllString(text, -1), ";")
		})
	}
	if kind == Script { // a line end in one of its strings ends a command
		arguments = strings.ReplaceAll(arguments, `\n`, ";")
	}
	return r.PathLabels(arguments)
}

// Codex's patches, whose line ends are escaped inside JSON or a script.
var (
	patch       = lazy.Regexp(`(?s)\*\*\* Begin Patch.*?\*\*\* End Patch`)
	patchedFile = lazy.Regexp(`\*\*\* (?:\w+ File|Move to): [^\n\\"]+`)
)

// proseKeys are the arguments of built-in tools that mention files without opening them.
var proseKeys = []string{"content", "description", "oldstring", "newstring", "newsource", "justification", "instruction"}

func (r *Rules) labelsIn(n node) flow.Labels {
	labels := r.wordLabels(n.value.Text())
	for key, member := range n.members() {
		if !slices.Contains(proseKeys, foldKey(key)) {
			labels |= r.labelsIn(member)
		}
	}
	return labels
}

const maxPath = 4096

var unquoter = strings.NewReplacer(`"`, "", `'`, "", `\`, "", "*", "", "${HOME}", "~", "$HOME", "~")

// wordLabels tries each way to cut text into paths: whole, at quotes, and as a shell does.
func (r *Rules) wordLabels(text string) (labels flow.Labels) {
	quoted := strings.FieldsFunc(text, func(c rune) bool { return c == '"' || c == '\'' || c == '\n' })
	words := strings.FieldsFunc(unquoter.Replace(strings.ReplaceAll(text, `\ `, "\x00")), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(";|&<>(){}[],=:@`", c)
	})
	seen := map[string]bool{"": true}
	for _, word := range slices.Concat([]string{text}, quoted, words) {
		if len(word) <= maxPath && !seen[word] {
			seen[word] = true
			labels |= r.fileLabels(strings.ReplaceAll(word, "\x00", " "))
		}
	}
	return labels
}

func (r *Rules) fileLabels(file string) flow.Labels {
	if below, ok := strings.CutPrefix(file, "~/"); ok && r.Home != "" {
		file = path.Join(r.Home, below)
	} else if !path.IsAbs(file) {
		file = path.Join(r.Workspace, file)
	}
	file = path.Clean(file)
	return r.listed(file, isSecretFile(file)) | r.Floor.labelsOf(file)
}

func (r *Rules) listed(file string, secret bool) (labels flow.Labels) {
	if (secret || r.Private.names(file)) && !r.Private.excepts(file) {
		labels |= flow.Private
	}
	if r.Untrusted.names(file) && !r.Untrusted.excepts(file) {
		labels |= flow.Untrusted
	}
	return labels
}

// These match a file's own name only, since a Python environment is often a folder named ".env".
var (
	secretNames = strings.Fields(`.env .env.* *.env .envrc .dev.vars .netrc .pgpass .my.cnf .git-credentials .htpasswd
		id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx
		*.tfstate *.tfstate.backup secrets.json secrets.yaml secrets.yml secrets.toml credentials.json service-account*.json`)
	harmlessNames = strings.Fields(`*.example *.sample *.template .env.example.* example.env sample.env *.dist *.defaults *.pub *.d.ts .key .pem process.env *meta.env
		cert.pem *-cert.pem *chain.pem cacert.pem ca.pem ca-*.pem *pubkey.pem public*.pem`)
)

func isSecretFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	fits := func(pattern string) bool { return Wildcard(pattern, name) }
	return strings.HasSuffix(file, ".aws/credentials") || slices.ContainsFunc(secretNames, fits) && !slices.ContainsFunc(harmlessNames, fits)
}
