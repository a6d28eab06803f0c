// Package build holds the state of one render: its inputs, and the output so
// far. The parts of rendering add to it.
package build

import (
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// State is one render in progress.
type State struct {
	Project *spec.Project
	place.Platforms
	Repo *Repo

	Output   *output.Output
	Problems schemas.Diagnostics

	// reported finds a loss in the Output by a hash, since keys of their own would double their size.
	reported   map[uint64]int
	lastSaid   map[saying]string
	deliveries map[deliveryKey]delivery
	merges     map[string]*output.Merge // by path
}

// New starts a render for the enabled platforms, which must be in order of name. It makes room
// for the output of so many items.
func New(project *spec.Project, enabled place.Platforms, repo *Repo, items int) *State {
	out := &output.Output{AlwaysOn: map[string]*output.AlwaysOn{}, Ignored: project.Config.Outputs == spec.Ignored}
	// Most platforms get a file for most items. Growing these lists would leave five times their size as garbage.
	copies := len(enabled) * items
	out.Files, out.Placements = make([]*output.File, 0, copies), make([]output.Placement, 0, copies)
	out.Losses = make([]loss.Loss, 0, copies)
	out.Imports = map[string][]string{}
	for _, p := range enabled {
		out.AlwaysOn[p.Name] = new(output.AlwaysOn)
	}
	return &State{
		Project: project, Platforms: enabled, Repo: repo, Output: out, reported: map[uint64]int{}, lastSaid: map[saying]string{},
		merges: map[string]*output.Merge{},
	}
}

// Write adds a file that is wholly ours.
func (s *State) Write(file *output.File) { s.Output.Files = append(s.Output.Files, file) }

// Merge adds a platform's entries to a settings file that the team also edits.
func (s *State) Merge(p *platforms.Platform, path string, format merge.Format, entries ...merge.Entry) {
	if len(entries) == 0 {
		return
	}
	path = s.Repo.Real(path)
	m := s.merges[path]
	if m == nil {
		m = &output.Merge{Path: path, Format: format}
		s.Output.Merges, s.merges[path] = append(s.Output.Merges, m), m
	}
	m.Entries = append(m.Entries, entries...)
	m.Platforms = text.AppendNew(m.Platforms, p.Name)
}

// Report adds a loss, unless it is there already.
func (s *State) Report(lost loss.Loss) {
	parts := [...]string{string(lost.Class), lost.Kind, lost.Source, lost.Name, lost.Platform, lost.Detail}
	key := maphash.Comparable(lossSeed(), parts)
	if i, known := s.reported[key]; known && s.Output.Losses[i].Repeats(lost) {
		return
	}
	s.reported[key] = len(s.Output.Losses)
	s.Output.Losses = append(s.Output.Losses, lost)
}

var lossSeed = sync.OnceValue(maphash.MakeSeed)

// Note reports a way in which a platform gets an item other than as written.
func (s *State) Note(class loss.Class, item *spec.Item, p *platforms.Platform, format string, args ...any) {
	s.Advise(class, item, p, "", format, args...)
}

// Advise is Note with what the user can do about it.
func (s *State) Advise(class loss.Class, item *spec.Item, p *platforms.Platform, fix, format string, args ...any) {
	detail := format
	if len(args) > 0 {
		detail = s.Shared(p, format, fmt.Sprintf(format, args...))
	}
	s.Report(loss.Loss{
		Class: class, Kind: string(item.Kind), Name: item.Name, Source: item.Source, Platform: p.Name,
		Detail: detail, Fix: fix, Cause: format,
	})
}

type saying struct {
	platform, subject string
}

// Shared returns text. Most items draw the same words on a subject, and then share their bytes.
func (s *State) Shared(p *platforms.Platform, subject, text string) string {
	if said := s.lastSaid[saying{p.Name, subject}]; said == text {
		return said
	}
	s.lastSaid[saying{p.Name, subject}] = text
	return text
}
