package graphql

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"

	"drawbar/internal/service/call"
)

func (w *walker) put(object map[string]any, name string, value *ast.Value) (err error) {
	if _, repeated := object[name]; repeated {
		return fmt.Errorf("GraphQL argument %q is given twice", name)
	}
	w.budget -= len(name)
	object[name], err = w.value(value)
	return err
}

func (w *walker) value(value *ast.Value) (any, error) {
	if err := w.spend(len(value.Raw)); err != nil {
		return nil, err
	}
	switch value.Kind {
	case ast.Variable:
		return w.variable(value.Raw)
	case ast.NullValue:
		return nil, nil
	case ast.BooleanValue:
		return value.Raw == "true", nil
	case ast.IntValue, ast.FloatValue:
		return strconv.ParseFloat(value.Raw, 64)
	case ast.ListValue:
		list := make([]any, len(value.Children))
		for i, child := range value.Children {
			var err error
			if list[i], err = w.value(child.Value); err != nil {
				return nil, err
			}
		}
		return list, nil
	case ast.ObjectValue:
		object := make(map[string]any, len(value.Children))
		for _, child := range value.Children {
			if err := w.put(object, child.Name, child.Value); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value.Raw, nil
}

func (w *walker) variable(name string) (value any, err error) {
	raw, given := w.variables[name]
	if !given {
		if fallback := w.defaults[name]; fallback != nil {
			return w.value(fallback) // the parser allows no variable in it
		}
		return nil, nil
	}
	if err := w.spend(len(raw) + nodeCost*bytes.Count(raw, []byte(","))); err != nil {
		return nil, err
	}
	err = call.Unmarshal(raw, &value)
	return value, err
}
