package render

import (
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
)

func (r *renderer) settings() {
	out := settings.Render(r.Project, r.Platforms, r.Repo.Exists)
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
