package kube

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"drawbar/internal/flow"
)

const maxYAMLDepth = 200

// yamlToJSON converts the first document, which is the one that the server reads.
// Its errors quote nothing, since the library's could quote a Secret.
func yamlToJSON(content []byte) ([]byte, error) {
	var root yaml.Node
	if yaml.Unmarshal(content, &root) != nil {
		return nil, errors.New("the body is not valid YAML")
	}
	converter := yamlConverter{budget: 2 * maxBody}
	value, err := converter.convert(&root, 0)
	if err != nil {
		return nil, err
	}
	converted, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil, errors.New("the body is YAML that JSON cannot hold")
	}
	return converted, nil
}

// A yamlConverter refuses what the server's older library reads differently:
// there a merge key overrides the keys before it. Node.Decode is not used, as
// its search for repeated keys takes the square of their number.
type yamlConverter struct {
	budget int // bytes that aliases may still expand to
}

func (c *yamlConverter) convert(node *yaml.Node, depth int) (any, error) {
	if c.budget -= len(node.Value) + 1; c.budget < 0 || depth > maxYAMLDepth {
		return nil, fmt.Errorf("the YAML body is %w once its aliases are expanded, or nests more than %d deep",
			flow.ErrTooLarge, maxYAMLDepth)
	}
	if node.Style&yaml.TaggedStyle != 0 {
		return nil, fmt.Errorf("the YAML body has a tag on line %d", node.Line)
	}
	switch node.Kind {
	case yaml.DocumentNode:
		return c.convert(node.Content[0], depth)
	case yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(node.Content, depth+1)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	var value any
	if node.Tag == "!!str" || node.Decode(&value) != nil {
		value = node.Value
	}
	return value, nil
}

func (c *yamlConverter) mapping(pairs []*yaml.Node, depth int) (map[string]any, error) {
	object := make(map[string]any, len(pairs)/2)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		key := pairs[0]
		c.budget -= len(key.Value)
		if _, repeated := object[key.Value]; repeated || key.Value == "<<" ||
			key.Kind != yaml.ScalarNode || key.Style&yaml.TaggedStyle != 0 {
			return nil, fmt.Errorf("the YAML body has a repeated, merged or computed key on line %d", key.Line)
		}
		var err error
		if object[key.Value], err = c.convert(pairs[1], depth); err != nil {
			return nil, err
		}
	}
	return object, nil
}
