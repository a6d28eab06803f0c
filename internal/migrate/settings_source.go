package migrate

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// addHooks returns hooks.yaml with more hooks.
func addHooks(old []byte, hooks []spec.Hook) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		all := childOf(root, "hooks", yaml.SequenceNode)
		for _, h := range hooks {
			all.Content = append(all.Content, hookNode(h))
		}
		return nil
	})
}

func hookNode(h spec.Hook) *yaml.Node {
	fields := spec.Fields{{Key: "event", Value: string(h.Event)}}
	add := func(present bool, key string, value any) {
		if present {
			fields = append(fields, spec.Field{Key: key, Value: value})
		}
	}
	add(h.Matcher != "" && (h.Native || h.Event != spec.Stop && h.Event != spec.UserPromptSubmit), "matcher", string(h.Matcher))
	add(true, "command", h.Command)
	add(h.Seconds > 0, "timeout", h.Seconds)
	add(h.Platforms != nil, "platforms", list(h.Platforms))
	add(h.Native, "native", true)
	return yamlNode(fields)
}

// updateHooks returns hooks.yaml with some hooks, known by their index, changed or removed.
func updateHooks(old []byte, edited map[int]*spec.Hook) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		all := childOf(root, "hooks", yaml.SequenceNode)
		var kept []*yaml.Node
		for i, node := range all.Content {
			h, changed := edited[i]
			if h != nil {
				updateNode(node, hookNode(*h))
			}
			if h != nil || !changed {
				kept = append(kept, node)
			}
		}
		all.Content = kept
		return nil
	})
}

// updateServers rewrites the keys of mcp.yaml that have changed.
func updateServers(old []byte, servers map[string]*spec.Server) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		for pair := range slices.Chunk(childOf(root, "servers", yaml.MappingNode).Content, 2) {
			if server := servers[pair[0].Value]; server != nil {
				var wanted yaml.Node
				if err := wanted.Encode(server); err != nil {
					return err
				}
				updateNode(pair[1], &wanted)
			}
		}
		return nil
	})
}

// removeRules returns permissions.yaml without some rules.
func removeRules(old []byte, rules []spec.Permission) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		for _, rule := range rules {
			listed := childOf(root, string(rule.Effect), yaml.SequenceNode)
			listed.Content = slices.DeleteFunc(listed.Content, func(node *yaml.Node) bool {
				written, err := spec.ParsePermission(rule.Effect, node.Value)
				return err == nil && keyOf(written) == keyOf(rule)
			})
		}
		return nil
	})
}

// updateNode gives a node another's value, and keeps what is equal as it is.
func updateNode(node, wanted *yaml.Node) {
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
			updateNode(pair[1], wanted.Content[i+1])
			kept, wanted.Content = append(kept, pair...), slices.Delete(wanted.Content, i, i+2)
		}
	}
	node.Content = slices.Concat(kept, wanted.Content)
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return i
		}
	}
	return -1
}

// childOf returns the container under a key, and makes it if need be.
func childOf(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	i := keyIndex(mapping, key)
	if i < 0 {
		i, mapping.Content = len(mapping.Content), append(mapping.Content, yamlNode(key), yamlNode(nil))
	}
	child := mapping.Content[i+1]
	if lone := *child; lone.Kind != kind {
		if *child = (yaml.Node{Kind: kind}); lone.Kind == yaml.MappingNode || lone.Value != "" && lone.ShortTag() == "!!str" {
			child.Content = []*yaml.Node{&lone}
		}
	}
	return child
}

// editYAML changes a source file that has loaded, and keeps its comments.
func editYAML(old []byte, edit func(root *yaml.Node) error) ([]byte, error) {
	source, err := text.Decode(old)
	var doc yaml.Node
	if err = cmp.Or(err, yaml.Unmarshal([]byte(source), &doc)); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if doc.Content == nil || doc.Content[0].Kind != yaml.MappingNode {
		out.WriteString(trimmed(source)) // nothing but comments, which the parser drops
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(edit(doc.Content[0]), encoder.Encode(&doc), encoder.Close())
	return out.Bytes(), err
}
