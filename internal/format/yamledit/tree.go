package yamledit

import (
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// List returns the list under a key, and adds the key if it is missing. A single
// value that stands in place of the list becomes its first element.
func List(mapping *yaml.Node, key string) *yaml.Node {
	return container(mapping, key, yaml.SequenceNode)
}

// Mapping returns the mapping under a key, and adds the key if it is missing.
func Mapping(mapping *yaml.Node, key string) *yaml.Node {
	return container(mapping, key, yaml.MappingNode)
}

func container(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	i := keyIndex(mapping, key)
	if i < 0 {
		i = len(mapping.Content)
		mapping.Content = append(mapping.Content, Node(key), Node(nil))
	}
	child := mapping.Content[i+1]
	old := *child
	if old.Kind == yaml.AliasNode { // edit a copy, so that the anchor's other uses stay as they are
		old = *old.Alias
		old.Anchor, old.Content = "", slices.Clone(old.Content)
	}
	switch {
	case old.Kind == kind:
		*child = old
	case old.Kind == yaml.ScalarNode && (old.Value == "" || old.ShortTag() == "!!null"):
		*child = yaml.Node{Kind: kind}
	default:
		*child = yaml.Node{Kind: kind, Content: []*yaml.Node{&old}}
	}
	return child
}

// Update gives node the value of wanted, which it uses up. The parts that are
// already equal keep their spelling, order and comments.
func Update(node, wanted *yaml.Node) {
	if node.Kind != yaml.MappingNode || wanted.Kind != yaml.MappingNode {
		if !reflect.DeepEqual(schemas.Value(node), schemas.Value(wanted)) {
			wanted.LineComment = node.LineComment
			*node = *wanted
		}
		return
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if i := keyIndex(wanted, pair[0].Value); i >= 0 {
			Update(pair[1], wanted.Content[i+1])
			kept = append(kept, pair...)
			wanted.Content = slices.Delete(wanted.Content, i, i+2)
		}
	}
	node.Content = slices.Concat(kept, wanted.Content)
}

// keyIndex returns the place of a key in mapping.Content, or -1. Its value comes next.
func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return i
		}
	}
	return -1
}
