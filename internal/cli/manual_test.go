package cli

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"drawbar/internal/ca"
	"drawbar/internal/config"
)

// A page is what can be checked in one Markdown file.
type page struct {
	anchors, links []string
	spans, blocks  []string // of code
	toml           []string
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func readManual(t *testing.T) map[string]*page {
	pages := map[string]*page{}
	for _, pattern := range []string{"*", "docs/*", "docs/*/*", "examples/*/*", "training/*", "training/*/*", "internal/models/*/*"} {
		paths, _ := filepath.Glob("../../" + pattern + ".md")
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = parsePage(source)
		}
	}
	return pages
}

func parsePage(source []byte) *page {
	p := &page{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading: // as GitHub names it
			title := notInAnchor.ReplaceAllString(strings.ToLower(textOf(node, source)), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, textOf(node, source))
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, string(node.Lines().Value(source)))
		case *ast.FencedCodeBlock:
			if code := string(node.Lines().Value(source)); string(node.Language(source)) == "toml" {
				p.toml = append(p.toml, code)
			} else {
				p.blocks = append(p.blocks, code)
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func textOf(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Segment.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += textOf(child, source)
	}
	return all
}

func TestTheManualsLinksLeadSomewhereAndReachEveryPage(t *testing.T) {
	pages, reached := readManual(t), map[string]bool{}
	for path, p := range pages {
		for _, link := range p.links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			} else if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
				reached[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", path, link, err)
			} else if to.Fragment != "" && (pages[target] == nil || !slices.Contains(pages[target].anchors, to.Fragment)) {
				t.Errorf("%s links to %s, which is no heading", path, link)
			}
		}
	}
	for path := range pages {
		if strings.Contains(path, "/docs/") && !reached[path] {
			t.Errorf("no page links to %s", path)
		}
	}
}

func TestTheManualsSettingsAndPlansLoad(t *testing.T) {
	home := t.TempDir()
	authority, err := ca.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, content string) string {
		path := filepath.Join(home, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("corp-root.pem", string(authority.PEM()))
	noFloors, loaded := write("floors.toml", ""), 0
	for path, p := range readManual(t) {
		for _, example := range p.toml {
			file := write("example.toml", example)
			if strings.Contains(example, "[[step]]") {
				_, err = config.LoadPlan(file)
			} else {
				_, err = config.Load(config.Source{File: file, Required: true, Home: home, System: noFloors})
			}
			if loaded++; err != nil {
				t.Errorf("%s: %v, in:\n%s", path, err, example)
			}
		}
	}
	if loaded == 0 {
		t.Error("found no example")
	}
}

var (
	// A command line ends at the agent's own command, a shell operator or a comment.
	commandLine = regexp.MustCompile(`(?m)(?:^|[ (])drawbar ([^\n]+?)(?: (?:--|->|[|&>#]|&&)(?: |$)|[;)]|$)`)
	// Pages also name a command without "drawbar", as in `log -f`.
	bareCommand = regexp.MustCompile(`^([a-z]+)(?: [a-z]+)? \[?-`)
)

func TestTheManualsCommandLinesNameRealCommandsAndFlags(t *testing.T) {
	root, checked := Commands(), 0
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	for path, p := range readManual(t) {
		snippets := slices.Concat(p.blocks, p.spans)
		for _, span := range p.spans {
			if match := bareCommand.FindStringSubmatch(span); match != nil && subcommand(root, match[1]) != nil {
				snippets = append(snippets, "drawbar "+span)
			}
		}
		for _, match := range commandLine.FindAllStringSubmatch(strings.Join(snippets, "\n"), -1) {
			words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(match[1]))
			checked++
			if err := checkCommand(root, words); err != nil {
				t.Errorf("%s: drawbar %s: %v", path, match[1], err)
			}
		}
	}
	if checked == 0 {
		t.Error("found no command line")
	}
}

// checkCommand does not parse flags' values, since the manual has placeholders there.
func checkCommand(command *cobra.Command, words []string) error {
	for len(words) > 0 && subcommand(command, words[0]) != nil {
		command, words = subcommand(command, words[0]), words[1:]
	}
	command.InitDefaultHelpFlag()
	var args []string
	for i := 0; i < len(words); i++ {
		name, isFlag := strings.CutPrefix(words[i], "-")
		if !isFlag {
			args = append(args, words[i])
			continue
		}
		flag := command.Flag(strings.TrimPrefix(name, "-"))
		if len(name) == 1 {
			flag = command.Flags().ShorthandLookup(name)
		}
		if flag == nil {
			return fmt.Errorf("no flag %s", words[i])
		} else if flag.NoOptDefVal == "" {
			i++
		}
	}
	if len(args) == 0 {
		return nil
	} else if !command.Runnable() {
		return fmt.Errorf("no command %s", args[0])
	}
	return command.ValidateArgs(args)
}

func subcommand(of *cobra.Command, name string) *cobra.Command {
	for _, command := range of.Commands() {
		if command.Name() == name {
			return command
		}
	}
	return nil
}

func TestTheManualsPageOnFaultsNamesTestsThatExist(t *testing.T) {
	var sources []byte
	for _, pattern := range []string{"e2e", "internal/*", "internal/*/*", "internal/*/*/*"} {
		paths, _ := filepath.Glob("../../" + pattern + "/*_test.go")
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources = append(sources, source...)
		}
	}
	spans := strings.Join(readManual(t)["../../docs/faults.md"].spans, "\n")
	names := regexp.MustCompile(`(?m)^[A-Z][[:alnum:]]{14,}$`).FindAllString(spans, -1)
	for _, name := range names {
		if !bytes.Contains(sources, []byte("func Test"+name+"(")) {
			t.Errorf("there is no Test%s", name)
		}
	}
	if len(names) == 0 {
		t.Error("found no name")
	}
}
