package render

import (
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/spec"
)

func (r *renderer) settings() {
	out := settings.Render(r.project, r.platforms, r.layout.Exists)
	for _, m := range out.Merges {
		r.merge(m.Platform, m.File, m.Format, m.Entries...)
	}
	for _, file := range out.Files {
		r.write(&output.File{Path: file.Path, Source: file.Source, Platforms: []string{file.Platform}, Content: file.Content})
	}
	for _, lost := range out.Losses {
		r.report(lost)
	}
}

// serverNames lists the project's MCP servers.
func (r *renderer) serverNames() (names []string) {
	for _, server := range r.project.Settings.Servers {
		names = append(names, server.Name)
	}
	return names
}

// restrictedMCP maps each MCP tool or server that the project's permissions
// restrict to "ask" or "deny".
func (r *renderer) restrictedMCP() map[spec.Tool]string {
	restricted := map[spec.Tool]string{}
	for _, rule := range r.project.Settings.Permissions {
		if _, _, isMCP := rule.MCP(); isMCP && rule.Effect != spec.Allow {
			restricted[rule.Tool] = string(rule.Effect)
		}
	}
	return restricted
}
