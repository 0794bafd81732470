package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/config"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

const (
	defaultHub  = "https://huggingface.co"
	maxPages    = 100      // of a repository's list, which has 1,000 files a page
	maxFileSize = 64 << 30 // keeps sums of sizes far from overflow
)

var (
	sha1Hex   = lazy.Regexp(`^[0-9a-f]{40}$`)
	sha256Hex = lazy.Regexp(`^[0-9a-f]{64}$`)
	nextPage  = lazy.Regexp(`<([^>]+)>\s*;\s*rel="?next"?`)
)

func (s *Store) hubOrder(ctx context.Context, client *http.Client, name Name) (*order, error) {
	id, revision, _ := config.Model(name).Hub()
	endpoint, ok := webURL(cmp.Or(s.host.Getenv("HF_ENDPOINT"), defaultHub))
	if !ok {
		return nil, errors.New(`HF_ENDPOINT is not a URL such as "https://hub.example.com"`)
	}
	o := &order{name: name, from: origin{
		base: endpoint, token: strings.TrimSpace(s.host.Getenv("HF_TOKEN")),
		refused: "hint: check the id and the revision; for a gated or private model, accept its terms on the hub and set HF_TOKEN",
	}}
	pin, err := s.receipt(name)
	if err != nil {
		return nil, err
	}
	if pin != nil {
		o.done = s.intact(name, pin, pin.Version)
	} else if pin, err = lookUp(ctx, client, o.from, id, cmp.Or(revision, "main")); err != nil {
		return nil, err
	}
	o.receipt = *pin
	for i := range o.Files {
		o.downloads = append(o.downloads, download{file: &o.Files[i], url: endpoint.JoinPath(id, "resolve", o.Version, escapePath(o.Files[i].From))})
	}
	o.assemble = func(ready string) error {
		for _, d := range o.downloads {
			if err := os.Rename(s.partFile(o, d), filepath.Join(ready, d.Name)); err != nil {
				return err
			}
		}
		return nil
	}
	return o, nil
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

// lookUp pins a revision to its commit, and the files that we need to their hashes.
func lookUp(ctx context.Context, client *http.Client, hub origin, id, revision string) (*receipt, error) {
	api := hub.base.JoinPath("api/models", id)
	var model struct{ SHA string }
	if _, err := hub.getJSON(ctx, client, api.JoinPath("revision", url.PathEscape(revision)), &model); err != nil {
		return nil, err
	}
	if !sha1Hex().MatchString(model.SHA) {
		return nil, fmt.Errorf("%s names no commit for revision %q", hub.base.Host, revision)
	}
	page := api.JoinPath("tree", model.SHA)
	page.RawQuery = "recursive=true&expand=false"
	tree := map[string]file{}
	for range maxPages {
		var entries []struct {
			Type, Path, OID string
			Size            int64
			LFS             struct{ OID string }
		}
		header, err := hub.getJSON(ctx, client, page, &entries)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Type == "file" && filepath.IsLocal(e.Path) {
				tree[e.Path] = file{Name: path.Base(e.Path), From: e.Path, Size: e.Size, SHA256: e.LFS.OID, GitBlob: e.OID}
			}
		}
		next := nextPage().FindStringSubmatch(header.Get("Link"))
		if next == nil {
			return pinFiles(tree, model.SHA, hub)
		}
		if page, err = page.Parse(next[1]); err != nil {
			return nil, fmt.Errorf("list the repository: %w", err)
		}
	}
	return nil, fmt.Errorf("the repository's list of files has more than the limit of %d pages", maxPages)
}

func pinFiles(tree map[string]file, commit string, hub origin) (*receipt, error) {
	files, err := choose(tree)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		// The hub masks the hashes of a gated model.
		hashed := sha256Hex().MatchString(f.SHA256) || f.SHA256 == "" && sha1Hex().MatchString(f.GitBlob)
		if !hashed {
			return nil, fmt.Errorf("%s gives no hash for %s\n%s", hub.base.Host, plain.Quote(f.From), hub.refused)
		}
		if f.Size <= 0 || f.Size > maxFileSize {
			return nil, fmt.Errorf("%s is empty, or larger than the limit of %d GiB", plain.Quote(f.From), maxFileSize>>30)
		}
	}
	return &receipt{Version: commit, Files: files}, nil
}

// choose picks the weights, and the config and tokenizer that are beside them or else at the top.
func choose(tree map[string]file) ([]file, error) {
	weights, err := chooseWeights(tree)
	if err != nil {
		return nil, err
	}
	weights.Name = weightsFile
	var files []file
	for _, name := range []string{configFile, tokenizerFile, "tokenizer_config.json", "special_tokens_map.json", "drawbar-injection.json"} {
		if f := cmp.Or(tree[path.Join(path.Dir(weights.From), name)], tree[name]); f.From != "" {
			files = append(files, f)
		} else if name == configFile || name == tokenizerFile {
			return nil, fmt.Errorf("the repository has no %s\n%s", name, exportHint)
		}
	}
	files = append(files, weights)
	// A large graph keeps its tensors in a second file, which it knows by name.
	for _, suffix := range []string{"_data", ".data"} {
		if f, ok := tree[weights.From+suffix]; ok {
			files = append(files, f)
		}
	}
	return files, nil
}

const exportHint = "hint: export it with `optimum-cli export onnx --task text-classification --model ID FOLDER`, and name the folder in detect.model"

// chooseWeights prefers full precision: a quantised export can lose what the model knew.
func chooseWeights(tree map[string]file) (file, error) {
	for _, name := range []string{weightsFile, "model_quantized.onnx"} {
		if f := cmp.Or(tree[name], tree["onnx/"+name]); f.From != "" {
			return f, nil
		}
	}
	var exports []string
	for name := range tree {
		if path.Ext(name) == ".onnx" {
			exports = append(exports, name)
		}
	}
	switch slices.Sort(exports); len(exports) {
	case 0:
		return file{}, errors.New("the repository has no ONNX export\n" + exportHint)
	case 1:
		return tree[exports[0]], nil
	}
	return file{}, fmt.Errorf("the repository has several ONNX files, and none is %s: %s\n"+
		"hint: save one as %[1]s in a folder with %[3]s and %[4]s, and name the folder in detect.model",
		weightsFile, plain.Line(plain.Clip(strings.Join(exports, ", "), 300)), configFile, tokenizerFile)
}
