// Generate writes rules.go and LICENSE from the given version of the gitleaks module.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const module = "github.com/zricethezav/gitleaks/v8"

type allowlist struct {
	RegexTarget, Condition    string
	Paths, Regexes, Stopwords []string
}

type rule struct {
	ID, Regex, Path string
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist
}

// leftOut are the rules for public identifiers, and those that package spot has in a form that
// reads through line numbers and diffs.
var leftOut = regexp.MustCompile(`-(client-id|pub-key|pub-api-key|public-key)$|^curl-|` +
	`^(private-key|pkcs12-file|kubernetes-secret-yaml|sidekiq-sensitive-url)$`)

// nameStart makes a match begin with the whole name. It decides nothing, and is most of a rule's cost.
const nameStart = `[\w.-]{0,50}?`

// repairs make a rule's group the whole secret. Gitleaks only reports; we must cover every character.
var repairs = map[string]func(string) string{
	"aws-amazon-bedrock-api-key-short-lived": func(s string) string { return s + `[A-Za-z0-9+/]{20,}={0,2}` },
	"jwt-base64":                             whole,
	"microsoft-teams-webhook":                whole,
	"sonar-api-token":                        strings.NewReplacer(`(login|token)`, `(?:login|token)`).Replace,
	// Forty hex digits alone are a commit.
	"sourcegraph-access-token": strings.NewReplacer(`|[a-fA-F0-9]{40})`, `)`).Replace,
}

func whole(regex string) string { return "(" + regex + ")" }

// In a tool's output a secret also ends at a bracket, a comma or the next parameter of a URL, and quotes may be escaped.
var wider = strings.NewReplacer(
	nameStart, "",
	`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[\x60'"\s;,&<)}\]\\]|$)`,
	`[\s'"]{0,3}`, `[\s'"\\]{0,3}`,
	`[\x60'"\s=]{0,5}`, `(?:\\?[\x60'"]|[\s=]){0,5}`,
)

// A token with a prefix of its own may end at anything, such as a full stop or the @ of a URL.
var widest = strings.NewReplacer(`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w-]|$)`)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate VERSION")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(version string) error {
	download := exec.Command("go", "mod", "download", "-json", module+"@"+version)
	download.Dir = os.TempDir() // outside our module, whose go.sum it would change
	answer, err := download.Output()
	var found struct{ Dir string }
	if err := errors.Join(err, json.Unmarshal(answer, &found)); err != nil {
		return fmt.Errorf("download gitleaks %s: %w: %s", version, err, answer)
	}
	licence, licenceErr := os.ReadFile(filepath.Join(found.Dir, "LICENSE"))
	settings, err := os.ReadFile(filepath.Join(found.Dir, "config", "gitleaks.toml"))
	if err := errors.Join(err, licenceErr); err != nil {
		return err
	}
	source, err := render(version, settings)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile("rules.go", source, 0o644), os.WriteFile("LICENSE", licence, 0o644))
}

func render(version string, settings []byte) ([]byte, error) {
	var set struct {
		Allowlist allowlist
		Rules     []rule
	}
	if err := toml.Unmarshal(settings, &set); err != nil {
		return nil, err
	}
	if len(set.Rules) == 0 || len(set.Allowlist.Regexes) == 0 {
		return nil, errors.New("the layout of gitleaks.toml has changed")
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "// Code generated from gitleaks %s (MIT licence, see LICENSE). DO NOT EDIT.\n\npackage gitleaks\n\n", version)
	fmt.Fprintf(&out, "// Everywhere applies to every rule.\nvar Everywhere = Allow%s\n\n", allow(set.Allowlist))
	fmt.Fprintf(&out, "// Vendored matches the names of lock files and of other people's code.\nvar Vendored = %s\n\n", list(set.Allowlist.Paths))
	out.WriteString("// Rules is the rule set.\nvar Rules = []Rule{\n")
	for _, r := range set.Rules {
		if !leftOut.MatchString(r.ID) {
			writeRule(&out, r)
		}
	}
	out.WriteString("}\n")
	return format.Source(out.Bytes())
}

func writeRule(out *bytes.Buffer, r rule) {
	if repair := repairs[r.ID]; repair != nil {
		r.Regex = repair(r.Regex)
	}
	labelled := strings.Contains(r.Regex, nameStart)
	if !labelled {
		r.Regex = widest.Replace(r.Regex)
	}
	fmt.Fprintf(out, "{ID: %q, Keywords: %#v, Entropy: %v, Labelled: %v, Path: %#q,\nRegex: %#q",
		r.ID, r.Keywords, r.Entropy, labelled, r.Path, wider.Replace(r.Regex))
	var lists []string
	for _, a := range r.Allowlists {
		if len(a.Paths) == 0 { // the others are for single files of other projects
			lists = append(lists, allow(a))
		}
	}
	if lists != nil {
		fmt.Fprintf(out, ",\nAllow: []Allow{%s}", strings.Join(lists, ", "))
	}
	out.WriteString("},\n")
}

func allow(a allowlist) string {
	return fmt.Sprintf("{Target: %q, Regexes: %s, Stopwords: %s}", a.RegexTarget, list(a.Regexes), list(a.Stopwords))
}

func list(items []string) string {
	if len(items) == 0 {
		return "nil"
	}
	text, width := "[]string{\n", 0
	for _, item := range items {
		if width += len(item) + 4; width > 120 && !strings.HasSuffix(text, "\n") {
			text, width = text+"\n", len(item)
		}
		text += fmt.Sprintf("%#q,", item)
	}
	return text + "\n}"
}
