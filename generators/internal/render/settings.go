package render

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func (r *renderer) settings() {
	out := settings.Render(r.Project, r.Platforms, r.Repo.Exists)
	out.Merges = append(out.Merges, r.keptServers()...)
	out.AddSandboxes(r.Project, r.Platforms, r.Repo.Read)
	for _, m := range out.Merges {
		r.Merge(m.Platform, m.File, m.Format, m.Entries...)
	}
	for _, file := range out.Files {
		r.Write(&output.File{Path: file.Path, Source: file.Source, Platforms: []string{file.Platform}, Content: file.Content})
	}
	for _, lost := range out.Losses {
		r.Report(lost)
	}
}

// keptServers writes servers to the further files that their `places` name.
func (r *renderer) keptServers() (merges []settings.Merge) {
	for _, p := range r.Platforms {
		if p.Import.MCP == nil {
			continue
		}
		placed := &spec.Project{Config: r.Project.Config}
		for _, server := range r.Project.Settings.Servers {
			if slices.Contains(server.Places, p.Import.MCP.Files[0]) {
				placed.Settings.Servers = append(placed.Settings.Servers, server)
			}
		}
		merges = append(merges, settings.Render(placed, []*platforms.Platform{p.WithOtherMCP()}, r.Repo.Exists).Merges...)
	}
	return merges
}
