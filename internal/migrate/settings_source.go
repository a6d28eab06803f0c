package migrate

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// addHooks returns hooks.yaml with more hooks.
func addHooks(old []byte, hooks []spec.Hook) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		all := yamledit.List(root, "hooks")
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
	takesMatcher := h.Native || h.Event != spec.Stop && h.Event != spec.UserPromptSubmit
	add(h.Matcher != "" && takesMatcher, "matcher", string(h.Matcher))
	add(true, "command", h.Command)
	add(h.Seconds > 0, "timeout", h.Seconds)
	add(h.Platforms != nil, "platforms", list(h.Platforms))
	add(h.Native, "native", true)
	return yamledit.Node(fields)
}

// updateHooks returns hooks.yaml with the hooks at some indexes changed, or removed where the new hook is nil.
func updateHooks(old []byte, edited map[int]*spec.Hook) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		all := yamledit.List(root, "hooks")
		var kept []*yaml.Node
		for i, node := range all.Content {
			h, changed := edited[i]
			if h != nil {
				yamledit.Update(node, hookNode(*h))
			}
			if h != nil || !changed {
				kept = append(kept, node)
			}
		}
		all.Content = kept
		return nil
	})
}

// addServers returns mcp.yaml with the servers whose names it does not have yet.
func addServers(old []byte, servers []*spec.Server) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		all := yamledit.Mapping(root, "servers")
		have := map[string]bool{} // unlike the file's own keys, a server's name is exact
		for pair := range slices.Chunk(all.Content, 2) {
			have[pair[0].Value] = true
		}
		for _, server := range servers {
			if have[server.Name] {
				continue
			}
			var node yaml.Node
			if err := node.Encode(server); err != nil {
				return err
			}
			all.Content = append(all.Content, yamledit.Node(server.Name), &node)
		}
		return nil
	})
}

// updateServers rewrites the keys of mcp.yaml that have changed.
func updateServers(old []byte, servers map[string]*spec.Server) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		for pair := range slices.Chunk(yamledit.Mapping(root, "servers").Content, 2) {
			if server := servers[pair[0].Value]; server != nil {
				var wanted yaml.Node
				if err := wanted.Encode(server); err != nil {
					return err
				}
				yamledit.Update(pair[1], &wanted)
			}
		}
		return nil
	})
}

// addRules returns permissions.yaml with the rules that it does not have yet, in any spelling.
func addRules(old []byte, rules []spec.Permission) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		for _, effect := range spec.Effects() {
			if !slices.ContainsFunc(rules, func(rule spec.Permission) bool { return rule.Effect == effect }) {
				continue
			}
			listed := yamledit.List(root, string(effect))
			have := map[spec.Tool]bool{}
			for _, node := range listed.Content {
				have[spec.ParseTool(node.Value).Identity()] = true
			}
			for _, rule := range rules {
				if rule.Effect == effect && !have[rule.Identity()] {
					have[rule.Identity()] = true
					listed.Content = append(listed.Content, yamledit.Node(rule.String()))
				}
			}
		}
		return nil
	})
}

// removeRules returns permissions.yaml without some rules.
func removeRules(old []byte, rules []spec.Permission) ([]byte, error) {
	return editYAML(old, func(root *yaml.Node) error {
		for _, rule := range rules {
			listed := yamledit.List(root, string(rule.Effect))
			listed.Content = slices.DeleteFunc(listed.Content, func(node *yaml.Node) bool {
				written, err := spec.ParsePermission(rule.Effect, node.Value)
				return err == nil && keyOf(written) == keyOf(rule)
			})
		}
		return nil
	})
}

// editYAML changes a source file that has loaded. Old is nil for a new file.
func editYAML(old []byte, change func(root *yaml.Node) error) ([]byte, error) {
	source, err := text.Decode(old)
	if err != nil {
		return nil, err
	}
	edited, err := yamledit.Edit(source, change)
	return []byte(edited), err
}
