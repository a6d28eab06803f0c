// Package render turns a source into the files, blocks and settings entries of
// each platform. It writes nothing.
package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A renderer builds an Output, a stage for each part of the source.
type renderer struct {
	project   *spec.Project
	platforms []*platforms.Platform // the enabled ones, in order of name
	layout    Layout
	output    *output.Output
	problems  schemas.Diagnostics
	reported  map[loss.Loss]bool

	templates map[templateKey]*layoutTemplate
	plain     *platforms.Platform // holds the built-in shared templates
	tools     map[*platforms.Platform][]string
	// limitedByHook lists, by platform, the agents whose limit the client's own
	// mechanism does not hold in full.
	limitedByHook map[string][]*spec.Agent
}

// Render compiles a project for the enabled platforms. The output is usable
// only if no diagnostic is an error.
func Render(project *spec.Project, enabled []*platforms.Platform, layout Layout) (*output.Output, schemas.Diagnostics) {
	r := &renderer{
		project: project,
		platforms: slices.SortedFunc(slices.Values(enabled), func(a, b *platforms.Platform) int {
			return cmp.Compare(a.Name, b.Name)
		}),
		layout:        layout,
		output:        &output.Output{AlwaysOn: map[string]*output.AlwaysOn{}, Ignored: project.Config.Outputs == spec.Ignored},
		reported:      map[loss.Loss]bool{},
		templates:     map[templateKey]*layoutTemplate{},
		plain:         platforms.Plain(),
		tools:         map[*platforms.Platform][]string{},
		limitedByHook: map[string][]*spec.Agent{},
	}
	if len(enabled) > maxPlatforms {
		return r.output, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(trellisdir.Config), "more platforms are enabled than the limit of %d", maxPlatforms)}
	}
	for _, p := range enabled {
		r.output.AlwaysOn[p.Name] = new(output.AlwaysOn)
	}
	r.rules()
	r.agents()
	r.skills()
	r.commands()
	r.settings()
	r.hooks()
	r.checkPaths()
	r.gitignore()
	return r.output, r.problems.Sorted()
}

func (r *renderer) write(file *output.File) { r.output.Files = append(r.output.Files, file) }

// merge adds a platform's entries to a shared settings file.
func (r *renderer) merge(p *platforms.Platform, path string, format merge.Format, entries ...merge.Entry) {
	if len(entries) == 0 {
		return
	}
	path = r.layout.Real(path)
	i := slices.IndexFunc(r.output.Merges, func(m *output.Merge) bool { return m.Path == path })
	if i < 0 {
		i = len(r.output.Merges)
		r.output.Merges = append(r.output.Merges, &output.Merge{Path: path, Format: format})
	}
	m := r.output.Merges[i]
	m.Entries = append(m.Entries, entries...)
	m.Platforms = appendNew(m.Platforms, p.Name)
}

func (r *renderer) report(lost loss.Loss) {
	if !r.reported[lost] {
		r.reported[lost] = true
		r.output.Losses = append(r.output.Losses, lost)
	}
}

// note reports what a platform gets of an item.
func (r *renderer) note(class loss.Class, item *spec.Item, p *platforms.Platform, format string, args ...any) {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	r.report(loss.Loss{Class: class, Kind: string(item.Kind), Name: item.Name, Source: item.Source, Platform: p.Name, Detail: format})
}
