package spec

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// Get returns the value at a path of keys, or nil.
func (f Fields) Get(path ...string) any {
	var value any = f
	for _, key := range path {
		object, _ := value.(Fields)
		value = nil
		for _, field := range object {
			if field.Key == key {
				value = field.Value
			}
		}
	}
	return value
}

// MarshalJSON writes the fields in order.
func (f Fields) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, field := range f {
		value, err := text.MarshalJSON(field.Value, "")
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, text.JSON(field.Key)...), ':'), value...)
	}
	return append(out, '}'), nil
}

// A Field is a header key with a value of JSON's types, in which a map is Fields.
type Field struct {
	Key   string
	Value any
}

// Fields is a header, or any map whose order matters.
type Fields []Field

// Index returns the place of a key, or -1.
func (f Fields) Index(key string) int {
	return slices.IndexFunc(f, func(field Field) bool { return field.Key == key })
}

// With returns a copy of the fields in which a key has a value.
func (f Fields) With(key string, value any) Fields {
	f = slices.Clone(f)
	if i := f.Index(key); i >= 0 {
		f[i].Value = value
		return f
	}
	return append(f, Field{key, value})
}

// ValueOf converts part of a schemas.Document to a Field's value.
func ValueOf(node *yaml.Node) any {
	switch node.Kind {
	case yaml.MappingNode:
		fields := Fields{}
		for pair := range slices.Chunk(node.Content, 2) {
			fields = append(fields, Field{pair[0].Value, ValueOf(pair[1])})
		}
		return fields
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, element := range node.Content {
			list[i] = ValueOf(element)
		}
		return list
	}
	return schemas.Value(node)
}
