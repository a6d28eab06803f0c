package doctor

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// partsFor says which parts of a source the project has for a platform, by the names that trust.toml gives them.
func partsFor(project *generators.Project, p *platforms.Platform) map[string]bool {
	source, parts := project.Source, map[string]bool{}
	for _, item := range source.Items() {
		if item.Kind == spec.KindInstructions && item.Targets(p.Name) {
			parts["instructions"] = true
		} else if item.Targets(p.Name) {
			parts[item.Kind.Folder()] = true
		}
	}
	parts["hooks"] = len(project.Output.HookEntries[p.Name]) > 0 ||
		slices.ContainsFunc(source.Hooks, func(hook spec.Hook) bool { return hook.Targets(p.Name) })
	parts["own hooks"] = slices.ContainsFunc(source.Hooks, func(h spec.Hook) bool { return h.Targets(p.Name) })
	parts["mcp"] = slices.ContainsFunc(source.Settings.Servers, func(server *spec.Server) bool { return server.Targets(p.Name) })
	parts["permissions"] = len(source.Settings.Permissions) > 0
	parts["allows"] = slices.ContainsFunc(source.Settings.Permissions,
		func(rule spec.Permission) bool { return rule.Effect == spec.Allow })
	return parts
}

// needed keeps those of some names that the project has.
func needed(names []string, parts map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !parts[name] })
}
