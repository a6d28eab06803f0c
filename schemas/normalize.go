package schemas

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"gopkg.in/yaml.v3"
)

// A normalizer rewrites a YAML tree into the spelling of its schema, with
// aliases and merge keys expanded.
type normalizer struct {
	file     string
	root     *shape
	budget   int // nodes and bytes that may still be visited
	refused  bool
	problems Diagnostics
	unknown  Diagnostics // keys that the schema forbids
}

func (n *normalizer) normalize(node *yaml.Node, s *shape, depth int) *yaml.Node {
	for node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	n.budget -= nodeCost + len(node.Value)
	if n.refused || n.budget < 0 || depth > MaxDepth {
		n.refuse(node, depth)
		return scalar(node, "!!null", "")
	}
	s = s.resolve(n.root, node)
	switch node.Kind {
	case yaml.MappingNode:
		return n.mapping(node, s, depth)
	case yaml.SequenceNode:
		return n.sequence(node, node.Content, s, depth)
	}
	if node.ShortTag() != "!!null" && s.allows("array") && (s.CommaList || !s.allows("string")) {
		return n.sequence(node, []*yaml.Node{node}, s, depth)
	}
	return normalizeScalar(node, s)
}

func (n *normalizer) refuse(node *yaml.Node, depth int) {
	switch {
	case n.refused:
	case depth > MaxDepth:
		n.problems.Add(Errorf(n.at(node), "values nest deeper than the limit of %d levels", MaxDepth))
	default:
		n.problems.Add(Errorf(n.at(node), "the values, with aliases expanded, pass the limit of %d MiB", MaxExpandedBytes>>20))
	}
	n.refused = true
}

func (n *normalizer) sequence(at *yaml.Node, elements []*yaml.Node, s *shape, depth int) *yaml.Node {
	out := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Line: at.Line, Column: at.Column}
	var items *shape
	if s != nil {
		items = s.Items
	}
	for _, element := range elements {
		if s == nil || !s.CommaList || element.Kind != yaml.ScalarNode {
			out.Content = append(out.Content, n.normalize(element, items, depth+1))
			continue
		}
		for _, part := range text.SplitList(element.Value) {
			out.Content = append(out.Content, n.normalize(scalar(element, "!!str", part), items, depth+1))
		}
	}
	return out
}

func (n *normalizer) mapping(node *yaml.Node, s *shape, depth int) *yaml.Node {
	out := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: node.Line, Column: node.Column}
	out.Content = slices.Grow(out.Content, len(node.Content))
	firstLines := make(map[string]int, len(node.Content)/2)
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() == "!!merge" {
			merged = append(merged, n.mergedPairs(value, s, depth)...)
			continue
		}
		if key.Kind != yaml.ScalarNode {
			n.problems.Add(Errorf(n.at(key), "a key must be plain text").WithHint("put a value that starts with { or [ in quotes"))
			continue
		}
		name, valueShape, known := s.property(key.Value)
		if first, repeated := firstLines[name]; repeated {
			n.problems.Add(Errorf(n.at(key), "%q is already set on line %d", name, first).WithHint("keep one of them"))
			continue
		}
		firstLines[name] = key.Line
		if !known {
			n.unknown.Add(Errorf(n.at(key), "unknown key %q", name).Suggesting(name, s.keys()))
			continue
		}
		value = n.normalize(value, valueShape, depth+1)
		// A described key left empty is as good as absent.
		if value.Tag == "!!null" && s != nil && s.Properties[name] != nil && !valueShape.resolve(n.root, value).allows("null") {
			continue
		}
		out.Content = append(out.Content, scalar(key, "!!str", name), value)
	}
	for pair := range slices.Chunk(merged, 2) {
		if _, set := firstLines[pair[0].Value]; !set {
			firstLines[pair[0].Value] = pair[0].Line
			out.Content = append(out.Content, pair...)
		}
	}
	return out
}

// mergedPairs returns the keys and values that a "<<" key brings in.
func (n *normalizer) mergedPairs(value *yaml.Node, s *shape, depth int) []*yaml.Node {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	var pairs []*yaml.Node
	for _, source := range sources {
		source = n.normalize(source, s, depth+1)
		if source.Kind == yaml.MappingNode {
			pairs = append(pairs, source.Content...)
		} else if !n.refused {
			n.problems.Add(Errorf(n.at(source), "<< can only merge a map"))
		}
	}
	return pairs
}

func normalizeScalar(node *yaml.Node, s *shape) *yaml.Node {
	tag, value := node.ShortTag(), node.Value
	if tag == "!!null" {
		return scalar(node, tag, "")
	}
	if s != nil {
		for _, choice := range s.choices() {
			if text.FoldName(choice) == text.FoldName(value) {
				return scalar(node, "!!str", choice)
			}
		}
	}
	if s.allows("boolean") {
		switch strings.ToLower(value) {
		case "true", "yes", "on", "1":
			return scalar(node, "!!bool", "true")
		case "false", "no", "off", "0":
			return scalar(node, "!!bool", "false")
		}
	}
	wantsNumber := s.allows("integer") || s.allows("number")
	if wantsNumber {
		if number, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil {
			return scalar(node, "!!int", strconv.FormatInt(number, 10))
		}
	}
	if tag != "!!bool" && tag != "!!int" && tag != "!!float" || s.allows("string") && !wantsNumber {
		tag = "!!str"
	}
	return scalar(node, tag, value)
}

func scalar(at *yaml.Node, tag, value string) *yaml.Node {
	if at.Kind == yaml.ScalarNode && at.Tag == tag && at.Value == value && at.Style == 0 &&
		at.Anchor+at.HeadComment+at.LineComment+at.FootComment == "" {
		return at // most are as they should be
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value, Line: at.Line, Column: at.Column}
}

func (n *normalizer) at(node *yaml.Node) Position {
	return Position{File: n.file, Line: node.Line, Col: node.Column}
}
