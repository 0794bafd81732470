package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// A model is the part of a service-2.json that the table needs.
type model struct {
	name, endpointRules string

	Metadata struct {
		APIVersion, EndpointPrefix, SigningName, TargetPrefix, Protocol string
		Protocols                                                       []string
		AWSQueryCompatible                                              *struct{}
	}
	Operations map[string]operation
	Shapes     map[string]shape
}

type operation struct {
	HTTP     struct{ Method, RequestURI string }
	Input    struct{ Shape string }
	Endpoint struct{ HostPrefix string }
}

type shape struct {
	Type           string
	Required, Enum []string
	Members        map[string]struct{ Shape, Location, LocationName, Documentation string }
}

// readModels returns the latest version of each API, by name.
func readModels(data fs.FS) ([]*model, error) {
	files, _ := fs.Glob(data, "*/*/service-2.json*") // fails only on a bad pattern
	latest := map[string]string{}
	for _, file := range files {
		name, _, _ := strings.Cut(file, "/")
		latest[name] = max(latest[name], path.Dir(file))
	}
	if len(latest) == 0 {
		return nil, errors.New("there is no API/VERSION/service-2.json")
	}
	var models []*model
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		m := &model{name: name}
		if err := readJSON(data, latest[name]+"/service-2.json", m); err != nil {
			return nil, err
		}
		rules, err := readFile(data, latest[name]+"/endpoint-rule-set-1.json")
		if err != nil {
			return nil, err
		}
		m.endpointRules, models = string(rules), append(models, m)
	}
	return models, nil
}

// readFile also reads the gzipped files that botocore's wheels hold.
func readFile(data fs.FS, name string) ([]byte, error) {
	zipped, err := fs.ReadFile(data, name+".gz")
	if err != nil {
		return fs.ReadFile(data, name)
	}
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, fmt.Errorf("unpack %q: %w", name+".gz", err)
	}
	return io.ReadAll(r)
}

func readJSON(data fs.FS, name string, value any) error {
	content, err := readFile(data, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("parse %q: %w", name, err)
	}
	return nil
}

func (m *model) indexRow(listedHosts []string) string {
	protocols := append([]string{m.Metadata.Protocol}, m.Metadata.Protocols...)
	if m.Metadata.AWSQueryCompatible != nil { // it still answers older clients
		protocols = append(protocols, "query")
	}
	return strings.Join([]string{
		m.name, set(protocols), m.Metadata.APIVersion, m.Metadata.TargetPrefix, set(m.signingNames()), set(m.hostShapes(listedHosts)),
	}, "\t") + "\n"
}

func set(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
}

func (m *model) operationRows() string {
	var rows strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m.Operations)) {
		op := m.Operations[name]
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", name, m.dryRun(m.Shapes[op.Input.Shape]), m.route(op))
	}
	return rows.String()
}

// dryRun returns where a dry run is asked for. A member with no documentation promises nothing.
func (m *model) dryRun(input shape) string {
	for _, name := range slices.Sorted(maps.Keys(input.Members)) {
		member := input.Members[name]
		kind, wireName := m.Shapes[member.Shape], cmp.Or(member.LocationName, name)
		switch {
		case member.Location == "header" && slices.Contains(kind.Enum, "DryRun"):
			return "header " + wireName
		case !strings.EqualFold(name, "DryRun") || kind.Type != "boolean" || len(member.Documentation) <= len("<p> </p>"):
		case member.Location == "querystring":
			return "query " + wireName
		case m.Metadata.Protocol == "ec2": // where locationName is for replies
			return "body " + name
		case member.Location == "":
			return "body " + wireName
		}
	}
	return ""
}

func (m *model) route(op operation) string {
	if !strings.HasPrefix(m.Metadata.Protocol, "rest-") {
		return ""
	}
	template, query, _ := strings.Cut(op.HTTP.RequestURI, "?")
	markers := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	// Only S3 has operations that differ in nothing but their required members.
	if input := m.Shapes[op.Input.Shape]; m.name == "s3" {
		for _, name := range input.Required {
			switch member := input.Members[name]; member.Location {
			case "querystring":
				markers = append(markers, member.LocationName)
			case "header":
				markers = append(markers, "^"+member.LocationName)
			}
		}
	}
	return strings.TrimSuffix(op.HTTP.Method+" "+template+"?"+strings.Join(markers, "&"), "?")
}
