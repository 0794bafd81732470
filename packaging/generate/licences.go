package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legalName = regexp.MustCompile(`(?i)^(.*[-_])?(licen[cs]e|copying|notice|patents)([-_][\w-]*)?(\.(md|txt|rst))?$`)

// A source is a module, and those of its folders that hold a linked package or lie above one.
type source struct {
	root    string
	folders map[string]bool
}

// writeLicences gathers the licence and notice files of all that any system's programs link.
func writeLicences(path string) error {
	sources := map[string]source{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		if err := addLinked(sources, system); err != nil {
			return err
		}
	}
	var all bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		texts, err := sources[name].legalTexts(name)
		if err != nil {
			return err
		}
		all.Write(texts)
	}
	return os.WriteFile(path, all.Bytes(), 0o644)
}

// addLinked takes in our own module too, where some packages carry the licence of their data.
func addLinked(sources map[string]source, system string) error {
	const format = `{{with .Module}}{{.Path}} {{.Version}}|{{.Dir}}{{else}}Go|{{.Root}}{{end}}|{{.Dir}}`
	list := exec.Command("go", "list", "-deps", "-f", format, "./cmd/...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
	output, err := list.Output()
	if err != nil {
		return fmt.Errorf("list the packages for %s: %w", system, err)
	}
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		name, root := strings.TrimSpace(fields[0]), fields[1]
		if _, known := sources[name]; !known {
			sources[name] = source{root, map[string]bool{}}
		}
		for dir := fields[2]; len(dir) >= len(root); dir = filepath.Dir(dir) {
			sources[name].folders[dir] = true
		}
	}
	return nil
}

func (s source) legalTexts(name string) ([]byte, error) {
	var texts []byte
	for _, dir := range slices.Sorted(maps.Keys(s.folders)) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !legalName.MatchString(entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			texts = fmt.Appendf(texts, "==== %s: %s\n\n%s\n\n", name, path[len(s.root)+1:], bytes.TrimRight(text, "\r\n"))
		}
	}
	if texts == nil {
		return nil, fmt.Errorf("%s has no licence file in %s, so we may not ship it", name, s.root)
	}
	return texts, nil
}
