package hook

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// Registered reports whether the client's files, as they are on disk, run our
// handlers on an event.
func Registered(root string, p *platforms.Platform, event Name) bool {
	entry := callback.Hook{Platform: p.Name, Event: event}
	if IsRegistered(root, p, entry) {
		return true
	}
	entry.Combined, entry.Commands = true, []string{""}
	return IsRegistered(root, p, entry)
}

// IsRegistered reports whether the client's files have an entry of the same form.
func IsRegistered(root string, p *platforms.Platform, entry callback.Hook) bool {
	return slices.ContainsFunc(entriesOnDisk(root, p), func(rest string) bool {
		after, found := strings.CutPrefix(rest, string(entry.Event))
		after, user := strings.CutPrefix(after, " --"+callback.UserFlag)
		after, combined := strings.CutPrefix(after, " --"+callback.CombinedFlag)
		runsCommands := strings.HasPrefix(after, " --") && !strings.HasPrefix(after, " --"+callback.NoteFlag)
		return found && user == entry.User && combined == entry.Combined && runsCommands == (len(entry.Commands) > 0)
	})
}

// entriesOnDisk returns the text after the platform's name in each of our entries.
func entriesOnDisk(root string, p *platforms.Platform) []string {
	var entries []string
	for _, file := range p.Hooks.Entries.Files() {
		data, _ := fsx.ReadFile(fsx.Files(root), file, trellisdir.MaxTextBytes) // what cannot be read holds no entry
		entries = append(entries, strings.Split(string(data), callback.Marker(p.Name))[1:]...)
	}
	return entries
}

// ProtectedFiles lists the files through which our hooks could be switched off,
// on the event's platform or any enabled one. A path starts at the project root
// or with "~/".
func (e *Event) ProtectedFiles() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(e.Platform.Hooks.Entries.Controls(), e.Policy.HookFiles...))))
}
