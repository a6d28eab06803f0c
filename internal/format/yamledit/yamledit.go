// Package yamledit changes YAML that people wrote, and keeps their comments.
//
// Edit works on the parsed tree. It can make any change, but indents the whole
// file anew and drops its blank lines. Split and AddToList work on the text, so
// the lines that they do not change stay as they were typed.
//
// All of them take decoded text with LF line ends; see the text package. Keys
// match in any letter case, as they do when the source is loaded.
package yamledit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// Edit lets change work on the top-level mapping of source, and returns the new
// text. A source that is empty or has only comments counts as an empty mapping.
func Edit(source string, change func(root *yaml.Node) error) (string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
		return "", err
	}
	comments := ""
	if doc.Content == nil || doc.Content[0].Kind != yaml.MappingNode {
		// The parser drops comments that have no value to belong to.
		if strings.TrimSpace(source) != "" {
			comments = withLineEnd(source)
		}
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	if err := change(doc.Content[0]); err != nil {
		return "", err
	}
	edited, err := encode(&doc)
	return comments + edited, err
}

func encode(node *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.String(), err
}

func withLineEnd(s string) string { return strings.TrimSuffix(s, "\n") + "\n" }

// Node returns the tree for a value that has the types of a spec.Field, or is a
// []string. A list of plain values is written on one line.
func Node(value any) *yaml.Node {
	switch value := value.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case string:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		// Unquoted, one of its lines could end a Markdown header, or look like a key.
		if strings.ContainsAny(value, "\n\r\u0085\u2028\u2029") {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	case spec.Fields:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, field := range value {
			node.Content = append(node.Content, Node(field.Key), Node(field.Value))
		}
		return node
	case []string:
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, element := range value {
			node.Content = append(node.Content, Node(element))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, element := range value {
			child := Node(element)
			node.Content = append(node.Content, child)
			if child.Kind != yaml.ScalarNode {
				node.Style = 0
			}
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}
