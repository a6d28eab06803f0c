package platforms

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Feature says how a platform takes one part of the source.
type Feature struct {
	Name string `json:"name"`
	// Support is "native", or how we make up for the lack.
	Support string `json:"support"`
	// Confirmed is true if the real client was seen to honour it.
	Confirmed bool `json:"confirmed"`
}

func (f Feature) String() string {
	if f.Confirmed {
		return f.Support + " ✓"
	}
	return f.Support
}

// FeatureNames lists the features, in the order of Features.
func FeatureNames() []string {
	return []string{"instructions", "rules", "agents", "limits", "skills", "commands", "mcp", "permissions", "hooks"}
}

// Features says how the platform supports each feature, in a project with that config.
func (p *Platform) Features(config spec.Config) []Feature {
	const native, none, standIn, hook = "native", "none", "stand-in", "hook"
	either := func(holds bool, then, otherwise string) string {
		if holds {
			return then
		}
		return otherwise
	}
	subagents := p.Dispatch(config) == spec.Native
	support := []string{
		either(p.Instructions.File != "", native, none),
		either(slices.Contains(p.Rule.Activations, spec.OnPaths), native, either(p.Hooks.SendsScoped(NotLoaded), hook, "pointer")),
		either(subagents, native, either(p.Inline.Path != "", standIn, none)),
		either(subagents, either(p.Limits.Style != Flags, native, either(p.Hooks.NamesAgent, hook, "partial")), "prompt"),
		either(len(p.Skill.Folders) > 0, native, none),
		either(p.Command.Path == "", none, either(p.Command.As == "", native, standIn)),
		p.MCP.support(),
		either(p.Permissions.Files == nil && !p.Hooks.CanDeny(), either(p.Hooks.ByUser, "personal", none), p.Permissions.support()),
		p.Hooks.support(),
	}
	features := make([]Feature, len(support))
	for i, name := range FeatureNames() {
		features[i] = Feature{Name: name, Support: support[i], Confirmed: slices.Contains(p.Confirmed, name)}
	}
	return features
}
