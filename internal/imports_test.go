package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A package may import those of its own layer and of the layers before it.
var layers = [][]string{
	{"plain", "lazy", "flow", "policy", "service", "llm", "detect", "patience", "body", "tokenizer",
		"sse", "reply", "defuse", "provenance", "tool", "plan", "redact"}, // no I/O, no clock
	{"statefile", "ca", "vault", "upstream", "trace", "consent", "config", "discover", "guest", "protect", "jsonl",
		"marks", "pins", "mcp", "login", "platform", "notify", "advisory", "depends", "supply"},
	{"trust", "models", "onnx", "classifier", "chat", "judge", "tiers", "quarantine", "export", "metrics"},
	{"gate"},
	{"proxy", "gitssh", "dnsstub", "sandbox", "seatbelt", "terminal", "console", "scan", "explain", "scripted", "demo", "selftest"},
	{"cli"},
}

var (
	forTestsOnly = []string{"flowtest", "fakenet", "service/servicetest", "service/git/packtest", "seatbelt/standin"}
	outsideWorld = []string{"os", "os/exec", "syscall", "log", "crypto/tls", "database/sql"}
	clockAndDial = []string{"time.Now", "time.Since", "time.Until", "time.Sleep", "net.Dial", "net.Listen", "net.LookupHost", "http.Get", "http.Client"}
)

func layerOf(pkg string) int {
	top, _, _ := strings.Cut(pkg, "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, top) })
}

func TestImportsRunOneWayAndTheCoreTouchesNothing(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		pkg := filepath.ToSlash(filepath.Dir(path))
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || slices.Contains(forTestsOnly, pkg) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" { // a generator is not part of the program
			checked++
			checkFile(t, path, layerOf(pkg), file)
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func checkFile(t *testing.T, path string, layer int, file *ast.File) {
	if layer < 0 {
		t.Errorf("%s is in no layer", path)
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		ours, isOurs := strings.CutPrefix(imported, "drawbar/internal/")
		pure := layer == 0 && path != "body/store.go" // which spools to an unnamed file
		if isOurs && (layerOf(ours) > layer || slices.Contains(forTestsOnly, ours)) || pure && slices.Contains(outsideWorld, imported) {
			t.Errorf("%s imports %s", path, imported)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok && layer == 0 {
			if pkg, ok := selector.X.(*ast.Ident); ok && slices.Contains(clockAndDial, pkg.Name+"."+selector.Sel.Name) {
				t.Errorf("%s uses %s.%s", path, pkg.Name, selector.Sel.Name)
			}
		}
		return true
	})
}
