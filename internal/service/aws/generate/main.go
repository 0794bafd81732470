// Generate writes the table of AWS operations from botocore's service models.
//
//	go run ./internal/service/aws/generate BOTOCORE/data internal/service/aws/catalog/table.zip
//
// The same models and Go release give the same bytes.
package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: generate BOTOCORE/data TABLE.zip")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

var versionLine = regexp.MustCompile(`__version__ = ['"]([^'"]+)`)

func run(folder, output string) error {
	source, err := os.ReadFile(filepath.Join(folder, "..", "__init__.py"))
	version := versionLine.FindSubmatch(source)
	if err != nil || version == nil {
		return fmt.Errorf("find botocore's version beside %q\nhint: name the data folder of an installed or unpacked botocore", folder)
	}
	table, err := build(os.DirFS(folder), string(version[1]))
	if err != nil {
		return fmt.Errorf("read the models in %q: %w", folder, err)
	}
	return os.WriteFile(output, table, 0o644)
}

const heading = `# Generated from the service models in botocore %s: %d APIs, %d operations.
# Botocore is copyright Amazon.com, Inc. or its affiliates, under the Apache License 2.0.
# Each line here: API, protocols, version, target prefix, signing names, host shapes.
# Each line of an API's own file: operation, dry run, route.
`

func build(data fs.FS, version string) ([]byte, error) {
	hosts, err := readListedHosts(data)
	if err != nil {
		return nil, err
	}
	models, err := readModels(data)
	if err != nil {
		return nil, err
	}
	// Where APIs share a host and an operation (RDS, Neptune and DocumentDB), the first names it.
	slices.SortStableFunc(models, func(a, b *model) int { return cmp.Compare(len(b.Operations), len(a.Operations)) })

	var index strings.Builder
	var files [][2]string
	total := 0
	for _, m := range models {
		index.WriteString(m.indexRow(hosts[m.Metadata.EndpointPrefix]))
		files, total = append(files, [2]string{m.name, m.operationRows()}), total+len(m.Operations)
	}
	return pack(append([][2]string{{"index", fmt.Sprintf(heading, version, len(models), total) + index.String()}}, files...))
}

func pack(files [][2]string) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, file := range files {
		w, err := archive.Create(file[0])
		if err == nil {
			_, err = io.WriteString(w, file[1])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
