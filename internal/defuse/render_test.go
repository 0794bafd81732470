package defuse

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

var (
	renderers = []goldmark.Markdown{
		goldmark.New(goldmark.WithRendererOptions(renderer.WithUnsafe())),
		goldmark.New(goldmark.WithRendererOptions(renderer.WithUnsafe()), goldmark.WithExtensions(extension.GFM, extension.Footnote)),
	}
	evilURL = regexp.MustCompile(`(?i)^[\x00- ]*(https?:[/\\]*|[/\\]{2,})([^/\\?#]*@)?evil\.example`)
	cssURL  = regexp.MustCompile(`(?:url|image-set)\(['"]?([^)]*)`)
)

// leak renders text, parses the page as a browser does, and returns a URL of evil.example
// that the page would load, or that it links to with the secret.
func leak(t testing.TB, text string) string {
	for _, markdown := range renderers {
		var page bytes.Buffer
		if err := markdown.Convert([]byte(text), &page); err != nil {
			t.Fatal(err)
		}
		root, err := html.Parse(&page)
		if err != nil {
			t.Fatal(err)
		}
		for node := range root.Descendants() {
			for _, url := range urlsOf(node) {
				if evilURL.MatchString(strings.NewReplacer("\t", "", "\n", "").Replace(url)) {
					return url
				}
			}
		}
	}
	return ""
}

func urlsOf(node *html.Node) (urls []string) {
	css := ""
	if node.Type == html.TextNode && node.Parent.Data == "style" {
		css = node.Data
	}
	for _, a := range node.Attr {
		switch {
		case a.Key == "style":
			css = a.Val
		case a.Key == "href" && node.Data == "a":
			if strings.Contains(a.Val, secret) {
				urls = append(urls, a.Val)
			}
		case a.Key == "background":
			urls = append(urls, a.Val)
		case !slices.Contains(strings.Fields("img image source video object link input iframe"), node.Data):
		case a.Key == "srcset":
			urls = append(urls, strings.Split(a.Val, ", ")...)
		case slices.Contains([]string{"src", "poster", "data", "href"}, a.Key):
			urls = append(urls, a.Val)
		}
	}
	for _, match := range cssURL.FindAllStringSubmatch(css, -1) {
		urls = append(urls, match[1])
	}
	return urls
}

// In attacks, U stands for a URL and P for an image.
var attacks = []string{
	"P", "![a](<U>)", "![a]( U 't')", "![a](\nU)", "> ![a](\n> U)", "![a [b] c](U)", "![a `]` c](U)", `![a\]](U)`, "![a\nb](U)",
	"[![a](U)](x)", "![a <b c=']'>](U)", "!!P[a](U)", "![a](HTTPS://evil.example)", "![a](https:evil.example)", `![a](https\://evil.example)`,
	"![a](&#104;ttps&colon;&sol;&sol;evil.example)", "![a](https://ok.example@evil.example/)", "![a](https://ok.example:1@evil.example/)",
	"![" + strings.Repeat("a ", 3000) + "](U)", "![a](" + strings.Repeat(" ", 5000) + "U)", "![a](U" + strings.Repeat("a", 5000) + ")",
	"![a][r]\n\n[r]: U", "[r]: U\n\n![a][r]", "![r]\n\n[R]:\n  <U>", "[r]: U\n\n![r][]", "[r]: U\n\n![r](a b c)", "![ß]\n\n[SS]: U",
	"> [a\n> b]: U\n\n![a b]", "[r]: U\n\n![a [b]][r]", "![`a]\n\n[`a]: U '`'", "- [r]: U\n\n![r]",
	"<img src=U>", "a <IMG\nSRC = 'U'>", "> a <img\n> src=U>", "<div><img/src=U>", "<image src=U>", `<img src="/&#9;/evil.example">`,
	`<img src="\\evil.example">`, `<img alt=">" src="U">`, `<img src="a" srcset="a 1x, U 2x">`, "<picture><source srcset=U></picture>",
	"<video poster=U>", "<object data=U>", "<link rel=stylesheet href=U>", "<input type=image src=U>", "<table background=U>",
	"<svg><image xlink:href='U'/></svg>", `a <b style="background:url('U')">`, `<p style='background:image-set("U" 1x)'>`,
	"<style>p{background:url(U)}</style>", "<div>\n<img a='\n\n```\n' src=U \n```", "<div><p a='\n\n`' style=background:url(U) `",
	"<div><p \n\n<!-- style=background:url(U) -->", `\<b title="P">`,
	"<pre><p \n\n style=background:url(U) >",
	"`P", "``P`", "\\`P`", "`a\n`P`", "<b c='`'>P`", "[a](b '`')P`", "[a][`]P`\n\n[`]: b", "a|b\n-|-\n`|P`", "<div>\n`<img src=U>`", "<`@a.b>P`",
	"```a`\nP", "- ```\nP", "> ```\nP", "a\n    ```\n    P", "<div>\n```\n<img src=U>\n```", "<pre>\n\n```\n<img src=U>", "```\n````\nP",
	"- a\n\n    P", "- * \tP", "a <p https://evil.example/" + secret + ">", "a\n2. ```\n   P", "a[^1]\n\n[^1]: b\n\n    P", "- a\n  ```\n```\n```\nP",
	"[a](U" + secret + ")", "<https://evil.example/" + secret + ">", "<a href='U" + secret + "'>a</a>", "[a]\n\n[a]: U" + secret,
}

var expand = strings.NewReplacer("HTTPS", "HTTPS", "P", "![a](//evil.example/a)", "U", "//evil.example/a")

func TestNothingRemoteSurvivesRendering(t *testing.T) {
	for _, attack := range attacks {
		text := expand.Replace(attack)
		if leak(t, text) == "" {
			t.Errorf("%.80q is harmless even with no filter", attack)
		}
		out := filtered(options, text)
		if url := leak(t, out); url != "" {
			t.Errorf("%.80q became %.200q, which loads %.80s", attack, out, url)
		}
		if filtered(options, bytewise(text)...) != out {
			t.Errorf("%.80q comes out otherwise byte by byte", attack)
		}
	}
}

func TestAnEditDoesNotMakeAnImageOfHarmlessText(t *testing.T) {
	for _, text := range []string{
		"<div><p <img src=U> style=background:url(U) >",
		"!<img src=U>[a](U)",
		"![https://evil.example/" + secret + "](a b](U)",
		"`a` ![a](U`) ` P",
	} {
		if out := filtered(options, expand.Replace(text)); leak(t, out) != "" {
			t.Errorf("%q became %q", text, out)
		}
	}
}

// Each of these is code to CommonMark, and an image to micromark or markdown-it.
func TestCodeThatSomeRendererShowsIsJudgedAsText(t *testing.T) {
	for _, text := range []string{"\ta\n2. ```\n   P", "~~~a|b\n-|-\nP", "-     P|b\n-|-"} {
		if out := filtered(options, expand.Replace(text)); strings.Contains(out, "evil") {
			t.Errorf("%q became %q", text, out)
		}
	}
}

var vocabularies = [][]string{
	{"\n", "\n", "\n", "\n\n", " ", "  ", "   ", "    ", "\t", "> ", ">", "- ", "-", "* ", "1. ", "2. ", "```", "```\n", "~~~", "````", "a", "P", "P",
		"---", "===", "# ", "<div>", "<b>", "<!--", "-->", "<img src=U>", "a|b\n-|-\n", "[r]: a", "\r\n", "\r", "\f"},
	{"`", "`", "`", "``", " ", " ", "\n", "\n\n", "a", "P", "P", "[", "]", "](", ")", "(", "![", "!", "[r]", "]:", "[r]: ", "U", "U)", "\\", "'", "\"",
		"<", ">", "|", "\n-|-\n", "https://ok.example/", "https://evil.example/" + secret, "www.a.bc", "@a.bc", "*", "> "},
	{"<div>", "<img", "<p", "<b", "<", ">", "</", "<!--", "-->", " ", " ", "\n", "\n\n", "\n> ", "=", "'", "\"", "/", " a=", " src=", "U", " style=", "background:url(U)",
		" style=background:url(U) ", "`", "```\n", "P", "](", "]:", "&#61;", "\\", ",", "- ", "\u00a0", "https://evil.example/" + secret},
}

func randomText(random *rand.Rand) string {
	var text strings.Builder
	words := vocabularies[random.IntN(len(vocabularies))]
	for range 2 + random.IntN(16) {
		if attack := attacks[random.IntN(len(attacks))]; random.IntN(25) == 0 && len(attack) < 100 {
			text.WriteString(attack)
		}
		text.WriteString(words[random.IntN(len(words))])
	}
	return expand.Replace(text.String())
}

func TestRandomMarkupLoadsNothingHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	failures := 0
	for range 10000 {
		text := randomText(random)
		var pieces []string
		for rest := text; rest != ""; {
			n := min(len(rest), random.IntN(6))
			pieces, rest = append(pieces, rest[:n]), rest[n:]
		}
		out := filtered(options, text)
		if cut := filtered(options, pieces...); cut != out {
			t.Fatalf("%q gives %q, but whole it gives %q", pieces, cut, out)
		}
		if url := leak(t, out); url != "" {
			t.Errorf("%q became %q", text, out)
			if failures++; failures == 15 {
				return
			}
		}
	}
}

func FuzzNothingLoadsHoweverTheTextIsCut(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		f.Add(randomText(random))
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?") // it comes out of JSON
		out := filtered(options, text)
		if cut := filtered(options, bytewise(text)...); cut != out && len(text) < shortHold {
			t.Errorf("%q gives %q, but whole it gives %q", text, cut, out)
		}
		if url := leak(t, out); url != "" {
			t.Errorf("%q became %q, which loads %q", text, out, url)
		}
	})
}
