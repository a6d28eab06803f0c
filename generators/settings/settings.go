// Package settings translates MCP servers and permission rules into each
// client's settings, and back. Both directions follow the platforms' data.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Output is what the settings of a project become.
type Output struct {
	Merges []Merge
	Files  []File
	Losses []Loss
}

// A Merge is entries for a file that the team edits too.
type Merge struct {
	Platform *platforms.Platform
	File     string
	Format   merge.Format
	Entries  []merge.Entry
}

// A File is wholly ours.
type File struct {
	Platform, Path, Source string
	Content                []byte
}

// A Loss is something that a client does not get as the source has it.
type Loss struct {
	Class    Class
	Kind     string // "mcp" or "permission"
	Name     string // the server's name, or the rule with its effect
	Source   string
	Platform string
	Detail   string
}

// Class says how much a Loss matters.
type Class string

// The classes, as the generator has them.
const (
	Widened Class = "widened" // more power or reach than the source gives
	Lost    Class = "lost"    // the client cannot express it
	Changed Class = "changed" // the same meaning in another form
)

type renderer struct {
	project *spec.Project
	enabled []*platforms.Platform
	exists  func(path string) bool
	Output
}

// Render translates a project's settings for the enabled platforms. Exists says
// whether the repository has a file.
func Render(project *spec.Project, enabled []*platforms.Platform, exists func(path string) bool) Output {
	r := &renderer{project: project, enabled: enabled, exists: exists}
	r.servers()
	for _, p := range enabled {
		r.permissions(p)
	}
	return r.Output
}

func (r *renderer) lose(p *platforms.Platform, class Class, server *spec.Server, format string, args ...any) {
	r.Losses = append(r.Losses, Loss{class, "mcp", server.Name, server.At.File, p.Name, fmt.Sprintf(format, args...)})
}

// choose returns the file that the repository already has, else the usual one.
func choose(files []string, exists func(string) bool) string {
	return files[max(0, slices.IndexFunc(files, exists))]
}

// add puts entries into a client's file, after the keys that the file needs.
func (r *renderer) add(p *platforms.Platform, settings platforms.SettingsFile, file string, entries ...merge.Entry) {
	if len(entries) == 0 {
		return
	}
	var header []merge.Entry
	for _, key := range slices.Sorted(maps.Keys(settings.Header)) {
		header = append(header, merge.Entry{Path: []string{key}, Value: settings.Header[key], Companion: true, Source: entries[0].Source})
	}
	r.Merges = append(r.Merges, Merge{p, file, formatOf(settings.Format), append(header, entries...)})
}

func formatOf(name string) merge.Format { return cmp.Or(merge.Format(name), merge.JSON) }

func under(at []string, keys ...string) []string { return slices.Concat(at, keys) }
