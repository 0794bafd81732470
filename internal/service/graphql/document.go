package graphql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"drawbar/internal/flow"
)

// Limits on one HTTP request. The parser adds its own: 1,000 levels of nesting.
const (
	maxTokens    = 100_000     // in each document
	maxFields    = 1_000       // at the top level
	maxExpansion = 2 * MaxBody // bytes, with fragments and variables put in at each use
	nodeCost     = 16          // what a selection or value counts for, besides its text
)

// Kind is the type of an operation.
type Kind string

// The kinds.
const (
	Query        Kind = "query"
	Mutation     Kind = "mutation"
	Subscription Kind = "subscription"
)

// A Field is one top-level field of an operation. Fields under @skip or
// @include count as run.
type Field struct {
	Kind Kind
	Name string // never the alias
	// Arguments has variables and their defaults put in. Its values are those of
	// decoded JSON; an enum is a string.
	Arguments map[string]any
}

// Argument returns the value at a path of keys, such as "input", "force", or nil.
func (f Field) Argument(path ...string) any {
	var value any = f.Arguments
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// A walker gathers fields, on one budget for a whole batch.
type walker struct {
	fields []Field
	budget int

	// Of the document at hand.
	fragments map[string]*ast.FragmentDefinition
	variables map[string]jsontext.Value

	// Of the operation at hand.
	kind     Kind
	defaults map[string]*ast.Value
	spread   map[string]bool
}

func newWalker() *walker { return &walker{budget: maxExpansion} }

func (w *walker) spend(size int) error {
	if w.budget -= size + nodeCost; w.budget < 0 {
		return fmt.Errorf("the GraphQL request is %w: it expands to more than %d MiB", flow.ErrTooLarge, maxExpansion>>20)
	}
	return nil
}

func parse(text string) (*ast.QueryDocument, error) {
	// Parsers differ on where these end a comment or a block string, so either could hide a field.
	if strings.Count(text, "\r") != strings.Count(text, "\r\n") || strings.Contains(text, `""""`) {
		return nil, errors.New("the GraphQL document has a lone carriage return or four quotes in a row, which servers read in different ways")
	}
	if quoteSpansLines(text) {
		return nil, errors.New("a line of the GraphQL document has an odd number of quotes, which servers read in different ways")
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Name: "query", Input: text}, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("parse the GraphQL document: %w", err)
	}
	if len(document.Operations) == 0 {
		return nil, errors.New("the GraphQL request has no operation")
	}
	return document, nil
}

// quoteSpansLines follows graphql-ruby's escape_single_quoted_newlines, which joins
// two lines after an open quote, even in a comment. That could comment out the start
// of a block string, and turn its text into a mutation.
func quoteSpansLines(text string) bool {
	if !strings.Contains(text, "#") || !strings.Contains(text, string(Mutation)) {
		return false
	}
	open := false
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case strings.HasPrefix(text[i:], `"""`):
			i += 2
		case text[i] == '"':
			open = !open
		case text[i] == '\n' && open:
			return true
		}
	}
	return false
}

func (w *walker) request(req request) error {
	if req.Batch != nil {
		return errors.New(`the GraphQL request has a member "_json", which Rails takes for a batch`)
	}
	document, err := parse(req.Query)
	if err != nil {
		return err
	}
	if w.variables, err = req.variables(); err != nil {
		return err
	}
	w.fragments = make(map[string]*ast.FragmentDefinition, len(document.Fragments))
	for _, fragment := range document.Fragments {
		if w.fragments[fragment.Name] != nil || len(fragment.VariableDefinition) > 0 {
			return fmt.Errorf("GraphQL fragment %q is defined twice, or has variables of its own", fragment.Name)
		}
		w.fragments[fragment.Name] = fragment
	}
	// If the name picks none, a server should refuse; one that does not may run any.
	named := func(op *ast.OperationDefinition) bool { return req.OperationName != "" && op.Name == req.OperationName }
	picked := slices.ContainsFunc(document.Operations, named)
	for _, op := range document.Operations {
		if !picked || named(op) {
			if err := w.operation(op); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) operation(op *ast.OperationDefinition) error {
	w.kind, w.spread, w.defaults = Kind(op.Operation), map[string]bool{}, map[string]*ast.Value{}
	for _, definition := range op.VariableDefinitions {
		if _, repeated := w.defaults[definition.Variable]; repeated {
			return fmt.Errorf("GraphQL variable %q is defined twice", definition.Variable)
		}
		w.defaults[definition.Variable] = definition.DefaultValue
	}
	return w.selections(op.SelectionSet)
}

func (w *walker) selections(set ast.SelectionSet) error {
	for _, selection := range set {
		err := w.spend(0)
		if err != nil {
			return err
		}
		switch selection := selection.(type) {
		case *ast.Field:
			err = w.field(selection)
		case *ast.InlineFragment:
			err = w.selections(selection.SelectionSet)
		case *ast.FragmentSpread:
			err = w.fragment(selection.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fragment expands each fragment once, as execution does, so cycles and doubling cost nothing.
func (w *walker) fragment(name string) error {
	fragment := w.fragments[name]
	if fragment == nil {
		return fmt.Errorf("GraphQL fragment %q is not defined", name)
	}
	if w.spread[name] {
		return nil
	}
	w.spread[name] = true
	return w.selections(fragment.SelectionSet)
}

func (w *walker) field(field *ast.Field) error {
	if len(w.fields) == maxFields {
		return fmt.Errorf("the GraphQL request is %w: it has more than %d top-level fields", flow.ErrTooLarge, maxFields)
	}
	arguments := make(map[string]any, len(field.Arguments))
	for _, argument := range field.Arguments {
		if err := w.put(arguments, argument.Name, argument.Value); err != nil {
			return err
		}
	}
	w.fields = append(w.fields, Field{Kind: w.kind, Name: field.Name, Arguments: arguments})
	return w.spend(len(field.Name))
}
