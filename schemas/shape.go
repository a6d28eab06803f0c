package schemas

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"gopkg.in/yaml.v3"
)

// A shape is the part of a JSON Schema that guides reading and wording.
// A nil shape allows anything.
type shape struct {
	Ref         string            `json:"$ref"`
	Type        typeNames         `json:"type"`
	Enum        []any             `json:"enum"`
	Properties  map[string]*shape `json:"properties"`
	Additional  additional        `json:"additionalProperties"`
	Patterns    map[string]*shape `json:"patternProperties"`
	Items       *shape            `json:"items"`
	AnyOf       []*shape          `json:"anyOf"`
	OneOf       []*shape          `json:"oneOf"`
	Definitions map[string]*shape `json:"definitions"`
	CommaList   bool              `json:"x-comma-list"`
	// Message replaces the validator's wording for a failed pattern or choice.
	Message string `json:"x-message"`
	limits
}

type typeNames []string

func (t *typeNames) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*t = typeNames{strings.Trim(string(data), `"`)}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(t))
}

type additional struct {
	forbidden bool
	shape     *shape
}

func (a *additional) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		a.forbidden = data[0] == 'f'
		return nil
	}
	return json.Unmarshal(data, &a.shape)
}

func parseShape(text []byte) *shape {
	root := new(shape)
	mustDo(json.Unmarshal(text, root))
	return root
}

// resolve follows references, and picks the alternative that fits node.
func (s *shape) resolve(root *shape, node *yaml.Node) *shape {
	for s != nil && s.Ref != "" {
		s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
	}
	if s == nil || len(s.Type) > 0 || len(s.Properties) > 0 {
		return s
	}
	for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
		alternative = alternative.resolve(root, node)
		if alternative.allows("object") == (node.Kind == yaml.MappingNode) &&
			alternative.allows("array") == (node.Kind == yaml.SequenceNode) {
			return alternative
		}
	}
	return s
}

func (s *shape) allows(typeName string) bool { return s != nil && slices.Contains(s.Type, typeName) }

// property returns a key in the schema's spelling, with its shape.
func (s *shape) property(key string) (name string, value *shape, known bool) {
	if s == nil {
		return key, nil, true
	}
	if value, ok := s.Properties[key]; ok {
		return key, value, true
	}
	folded := text.FoldName(key)
	for _, name := range s.keys() {
		if text.FoldName(name) == folded {
			return name, s.Properties[name], true
		}
	}
	return key, s.Additional.shape, !s.Additional.forbidden || len(s.Patterns) > 0
}

func (s *shape) keys() []string { return slices.Sorted(maps.Keys(s.Properties)) }

func (s *shape) choices() []string {
	var words []string
	for _, value := range s.Enum {
		if word, ok := value.(string); ok {
			words = append(words, word)
		}
	}
	return words
}

// Keys lists the top-level keys that a kind's schema describes.
func Keys(kind Kind) []string { return schemaOf(kind).shape().keys() }

// Key returns key as a kind's schema spells it, if the schema describes it.
func Key(kind Kind, key string) (string, bool) {
	root := schemaOf(kind).shape()
	name, _, _ := root.property(key)
	return name, root.Properties[name] != nil
}
