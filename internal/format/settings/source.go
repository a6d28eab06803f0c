package settings

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// AddServers returns mcp.yaml with the servers whose names it does not have yet.
// Existing is nil for a new file. Comments stay.
func AddServers(existing []byte, servers []*spec.Server) ([]byte, error) {
	return editSource("mcp", existing, func(root *yaml.Node) (changed bool, err error) {
		for _, server := range servers {
			table := child(root, "servers", yaml.MappingNode)
			before := len(table.Content)
			if node := child(table, server.Name, yaml.MappingNode); len(table.Content) > before {
				changed, err = true, errors.Join(err, node.Encode(server))
			}
		}
		return changed, err
	})
}

// AddRules returns permissions.yaml with the rules that it does not have yet.
func AddRules(existing []byte, rules []spec.Permission) ([]byte, error) {
	return editSource("permissions", existing, func(root *yaml.Node) (changed bool, _ error) {
		for _, effect := range spec.Effects() {
			var list *yaml.Node
			have := map[spec.Tool]bool{}
			for _, rule := range rules {
				if rule.Effect != effect {
					continue
				}
				if list == nil {
					list = child(root, string(effect), yaml.SequenceNode)
					for _, element := range list.Content {
						have[spec.ParseTool(element.Value).Identity()] = true
					}
				}
				if !have[rule.Identity()] {
					list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: rule.String()})
					changed, have[rule.Identity()] = true, true
				}
			}
		}
		return changed, nil
	})
}

func editSource(kind schemas.Kind, existing []byte, edit func(root *yaml.Node) (changed bool, err error)) ([]byte, error) {
	file := trellisdir.Name + "/" + string(kind) + ".yaml"
	if _, problems := schemas.Load(kind, file, existing, nil); problems.HasErrors() {
		return nil, problems
	}
	source, _ := schemas.DecodeText(file, existing) // Load has read it
	var out bytes.Buffer
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
		return nil, err
	}
	if doc.Content == nil || doc.Content[0].Kind != yaml.MappingNode {
		// The parser drops comments that have no value to hang on.
		if out.WriteString(source); source != "" && source[len(source)-1] != '\n' {
			out.WriteByte('\n')
		}
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	if changed, err := edit(doc.Content[0]); err != nil || !changed {
		return existing, err
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&doc), encoder.Close())
	return out.Bytes(), err
}

// child returns the container under a key, and makes it if need be.
func child(parent *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	// A server's name is exact; the file's own keys are read in any case.
	anyCase := kind == yaml.SequenceNode || key == "servers"
	for pair := range slices.Chunk(parent.Content, 2) {
		if matches := pair[0].Value == key || anyCase && strings.EqualFold(pair[0].Value, key); !matches {
			continue
		}
		if value := *pair[1]; value.Kind == yaml.ScalarNode {
			if *pair[1] = (yaml.Node{Kind: kind}); value.ShortTag() != "!!null" {
				pair[1].Content = []*yaml.Node{&value}
			}
		}
		return pair[1]
	}
	value := &yaml.Node{Kind: kind}
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}
