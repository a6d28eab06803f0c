// Package settings translates MCP servers and permission rules into each
// client's settings, and back. Both directions follow the platforms' data.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Output is what the settings of a project become.
type Output struct {
	Merges []Merge
	Files  []File
	Losses []loss.Loss
}

// A Merge is entries for a file that the team edits too.
type Merge struct {
	Platform *platforms.Platform
	File     string
	Format   merge.Format
	Entries  []merge.Entry
}

// A File is one that we write whole.
type File struct {
	Platform, Path, Source string
	Content                []byte
}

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

func (r *renderer) lose(p *platforms.Platform, class loss.Class, server *spec.Server, format string, args ...any) {
	r.Losses = append(r.Losses, loss.Loss{
		Class: class, Kind: "mcp", Name: server.Name, Source: server.At.File,
		Platform: p.Name, Detail: fmt.Sprintf(format, args...), Cause: format,
		Fix: "give the server `platforms` without this client, and set it up there by hand",
	})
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
		header = append(header, merge.Entry{
			Path: []string{key}, Value: settings.Header[key], Companion: true, Source: entries[0].Source,
		})
	}
	r.Merges = append(r.Merges, Merge{p, file, formatOf(settings.Format), append(header, entries...)})
}

func formatOf(name string) merge.Format { return cmp.Or(merge.Format(name), merge.JSON) }

func under(at []string, keys ...string) []string { return slices.Concat(at, keys) }
