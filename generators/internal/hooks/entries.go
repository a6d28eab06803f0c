package hooks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// mergeEntries adds entries to the client's hook file.
func (r *renderer) mergeEntries(p *platforms.Platform, entries []hookEntry) {
	if len(entries) == 0 {
		return
	}
	r.mergeHeader(p, entries[0].source)
	for _, entry := range inOrder(entries) {
		place := r.placeFor(p, entry.nativeEvent(p))
		r.Merge(p, place.File, formatOf(&p.Hooks.Entries), r.setting(p, entry, place.At))
	}
}

// inOrder puts last the entries that a team did not ask for, since a client may trust an entry by its position.
func inOrder(entries []hookEntry) []hookEntry {
	asked := slices.DeleteFunc(slices.Clone(entries), func(e hookEntry) bool { return e.missing == quiet })
	unasked := slices.DeleteFunc(slices.Clone(entries), func(e hookEntry) bool { return e.missing != quiet })
	return append(asked, unasked...)
}

// nativeEvent is the client's name for the event that the entry is registered for.
func (e *hookEntry) nativeEvent(p *platforms.Platform) string {
	return cmp.Or(e.under, p.Hooks.Events[e.on])
}

// setting is an entry as it stands in a file that has its hooks at some path.
func (r *renderer) setting(p *platforms.Platform, entry hookEntry, at []string) merge.Entry {
	path := slices.Clone(at)
	if !p.Hooks.Entries.OneList() {
		path = append(path, entry.nativeEvent(p))
	}
	line := r.commandLine(p, entry)
	return merge.Entry{Path: path, Value: r.entryValue(p, entry, line), Element: true, Identity: line, Source: entry.source}
}

func (r *renderer) mergeHeader(p *platforms.Platform, source string) {
	layout := &p.Hooks.Entries
	r.Merge(p, layout.File, formatOf(layout), headerOf(layout, source)...)
}

// headerOf returns the other keys that the client's hook file needs.
func headerOf(layout *platforms.HookEntries, source string) (header []merge.Entry) {
	for _, key := range slices.Sorted(maps.Keys(layout.Header)) {
		header = append(header, merge.Entry{Path: []string{key}, Value: layout.Header[key], Companion: true, Source: source})
	}
	return header
}

func formatOf(layout *platforms.HookEntries) merge.Format {
	if layout.Layout == platforms.Tables {
		return merge.TOML
	}
	if layout.Comments {
		return merge.JSONC
	}
	return merge.JSON
}

// placeFor returns where an event's entries go: not where they would hide the
// team's own.
func (r *renderer) placeFor(p *platforms.Platform, event string) platforms.HookPlace {
	usual := platforms.HookPlace{File: p.Hooks.Entries.File, At: p.Hooks.Entries.At}
	teamUses := func(place platforms.HookPlace) bool {
		settings, _ := merge.Decode(place.File, merge.JSONC, r.Repo.Read(place.File)) // the plan reports an error
		groups, _ := settings.Get(append(slices.Clone(place.At), event)...).([]any)
		theirs := func(group any) bool { return !strings.Contains(fmt.Sprint(group), callback.Marker(p.Name)) }
		return slices.ContainsFunc(groups, theirs)
	}
	if hidden := p.Hooks.Entries.Hides; hidden.File != "" && teamUses(hidden) && !teamUses(usual) {
		return hidden
	}
	return usual
}

func (r *renderer) entryValue(p *platforms.Platform, entry hookEntry, line string) spec.Fields {
	layout := &p.Hooks.Entries
	command := spec.Fields{{Key: "type", Value: "command"}, {Key: "command", Value: line}}
	if windows := r.windowsLine(p, entry); layout.WindowsKey != "" && !entry.native && windows != line {
		command = append(command, spec.Field{Key: layout.WindowsKey, Value: windows})
	}
	var matcher spec.Fields
	if entry.matcher != "" {
		matcher = spec.Fields{{Key: "matcher", Value: entry.matcher}}
	}
	options := entryOptions(&p.Hooks, entry)
	switch {
	case layout.Layout == platforms.Tables:
		return slices.Concat(spec.Fields{{Key: "event", Value: p.Hooks.Events[entry.on]}}, matcher, command[1:], options)
	case layout.Layout == platforms.List:
		head := spec.Fields{{Key: "name", Value: entryName(entry)}, {Key: "trigger", Value: p.Hooks.Events[entry.on]}}
		return slices.Concat(head, matcher, spec.Fields{{Key: "action", Value: command}}, options)
	case layout.Layout != "" && !layout.Groups(entry.on):
		return slices.Concat(command, matcher, options)
	}
	return append(matcher, spec.Field{Key: "hooks", Value: []any{slices.Concat(command, options)}})
}

// entryName tells entries apart, and does not change when others come and go.
func entryName(entry hookEntry) string {
	name := "trellis-gen " + string(entry.Event)
	if len(entry.Commands) > 0 {
		name += fmt.Sprintf(" %.3x", sha256.Sum256([]byte(strings.Join(entry.Commands, "\n"))))
	}
	return name
}

func entryOptions(dialect *platforms.Hooks, entry hookEntry) spec.Fields {
	unit := time.Second
	if dialect.Entries.Milliseconds {
		unit = time.Millisecond
	}
	options := spec.Fields{{Key: "timeout", Value: int64(dialect.Entries.Allowed(entry.timeout) / unit)}}
	add := func(fields map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			options = append(options, spec.Field{Key: key, Value: fields[key]})
		}
	}
	ourCheck := entry.Event == spec.PreToolUse && len(entry.Commands) == 0
	if dialect.Reply(platforms.Context, entry.on) != nil && !entry.native && !ourCheck {
		add(dialect.Entries.ContextFields)
	}
	if entry.missing == block {
		add(dialect.Entries.Missing.BlockFields)
	}
	return options
}
