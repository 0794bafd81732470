// Package catalog knows AWS's APIs: their hosts, signing names and operations,
// from table.zip, and what each operation does, from classes.txt. Nothing is
// unpacked before it is asked for, and then only one API at a time.
//
// The table is written by ../generate. "unzip -p table.zip index" shows its source.
package catalog

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
)

//go:embed table.zip
var table string

// A Protocol is a way to name an operation in a request.
type Protocol string

// The protocols, as the models spell them.
const (
	JSON     Protocol = "json"
	Query    Protocol = "query"
	EC2      Protocol = "ec2"
	RestJSON Protocol = "rest-json"
	RestXML  Protocol = "rest-xml"
	CBOR     Protocol = "smithy-rpc-v2-cbor"
)

// An API is one service model.
type API struct {
	Name         string // botocore's, such as "elbv2"
	Version      string
	TargetPrefix string
	protocols    []Protocol
	content      func() content
}

type content struct {
	byName map[string]*Operation
	routes map[string][]*Operation // by method
}

// An Operation is one of an API's calls.
type Operation struct {
	API  *API
	Name string
	// Effect is the mildest that the call can be, short of a dry run. Rules can make it worse.
	Effect flow.Effect
	Rules  []Rule
	// DryRunIn is "body", "query" or "header" if the model has a dry run, under DryRunName.
	DryRunIn, DryRunName string
	Route                Route // in REST protocols only
}

// Speaks reports whether a has any of the protocols.
func (a *API) Speaks(protocols ...Protocol) bool {
	return slices.ContainsFunc(a.protocols, func(p Protocol) bool { return slices.Contains(protocols, p) })
}

// Operation returns nil if a has none of that exact name.
func (a *API) Operation(name string) *Operation { return a.content().byName[name] }

// All returns every API. Here and in the other lists, larger APIs come first.
func All() []*API { return index().all }

// Named returns nil if there is no such API.
func Named(name string) *API { return index().byName[name] }

// SignedAs returns the APIs that share a signing name, which is in lower case.
func SignedAs(name string) []*API { return index().bySigningName[name] }

// AtHost returns the APIs that answer at hosts of the given [Shape].
func AtHost(shape string) []*API { return index().byHost[shape] }

type lookups struct {
	all                   []*API
	byName                map[string]*API
	bySigningName, byHost map[string][]*API
}

var index = sync.OnceValue(loadIndex)

func loadIndex() lookups {
	archive, err := zip.NewReader(strings.NewReader(table), int64(len(table)))
	if err != nil {
		panic(fmt.Errorf("open the built-in AWS table: %w", err))
	}
	l := lookups{byName: map[string]*API{}, bySigningName: map[string][]*API{}, byHost: map[string][]*API{}}
	for row := range rows(archive, "index") {
		api := &API{Name: row[0], Version: row[2], TargetPrefix: row[3]}
		api.content = sync.OnceValue(func() content { return api.load(archive) })
		for protocol := range strings.FieldsSeq(row[1]) {
			api.protocols = append(api.protocols, Protocol(protocol))
		}
		for name := range strings.FieldsSeq(row[4]) {
			l.bySigningName[name] = append(l.bySigningName[name], api)
		}
		for shape := range strings.FieldsSeq(row[5]) {
			l.byHost[shape] = append(l.byHost[shape], api)
		}
		l.all, l.byName[api.Name] = append(l.all, api), api
	}
	return l
}

func (a *API) load(archive fs.FS) content {
	c := content{byName: map[string]*Operation{}, routes: map[string][]*Operation{}}
	for row := range rows(archive, a.Name) {
		op := &Operation{API: a, Name: row[0]}
		op.Effect, op.Rules = classes().of(a.Name, op.Name)
		op.DryRunIn, op.DryRunName, _ = strings.Cut(row[1], " ")
		if method, template, ok := strings.Cut(row[2], " "); ok {
			op.Route = parseRoute(template)
			c.routes[method] = append(c.routes[method], op)
		}
		c.byName[op.Name] = op
	}
	return c
}

// rows yields the tab-separated fields of each line that is not a comment.
func rows(archive fs.FS, name string) iter.Seq[[]string] {
	text, err := fs.ReadFile(archive, name)
	if err != nil {
		panic(fmt.Errorf("read the built-in AWS table: %w", err))
	}
	return func(yield func([]string) bool) {
		for line := range strings.Lines(string(text)) {
			if line[0] != '#' && !yield(strings.Split(strings.TrimSuffix(line, "\n"), "\t")) {
				return
			}
		}
	}
}
