package hooks

import (
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Some clients, started in a sub-folder, take their settings from there and none from the root.
// So each of the project's folders gets the entries of our handlers too. They find the project
// upward, and read its paths from its root. The client's own permission rules are not copied,
// since their paths would start in that folder; the hook judges every rule instead.

// inFolders reports whether the project's folders get a platform's entries.
func (r *renderer) inFolders(p *platforms.Platform) bool {
	return p.Folders.OwnSettings && len(r.Project.Folders) > 0
}

// writeInFolders repeats the entries of our own handlers in each folder.
func (r *renderer) writeInFolders(p *platforms.Platform, entries []hookEntry) {
	if !r.inFolders(p) {
		return
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e hookEntry) bool { return len(e.Commands) > 0 })
	// A client that also loads the personal copy of the root's entry runs the two once only if they are the same.
	if p.Hooks.Entries.Local == "" && r.judgesRules(p) {
		entries = r.withRulesEntry(p, entries)
	}
	for _, folder := range r.Project.Folders {
		in := new(*p)
		in.Hooks.Entries.File, in.Hooks.Entries.Hides = path.Join(folder, p.Hooks.Entries.File), platforms.HookPlace{}
		if in.Hooks.Entries.Layout != platforms.Plugin {
			r.mergeEntries(in, entries)
		} else if len(entries) > 0 {
			r.writePlugin(in, entries)
		}
	}
}

// folderControls lists the files in the folders through which a platform's entries could be switched off.
func (r *renderer) folderControls(p *platforms.Platform) (files []string) {
	if !r.inFolders(p) {
		return nil
	}
	for _, folder := range r.Project.Folders {
		for _, file := range p.Hooks.Entries.Controls() {
			if file[0] != '~' {
				files = append(files, path.Join(folder, file))
			}
		}
	}
	return files
}

// judgesRules reports whether our hook has any deny or ask to judge in a folder.
func (r *renderer) judgesRules(p *platforms.Platform) bool {
	return r.hasStandIns(p) || slices.ContainsFunc(r.Project.Settings.Permissions, func(rule spec.Permission) bool {
		return permission.HookEnforces(p, rule) || permission.HookBacks(p, rule)
	})
}

// withRulesEntry has every call judged, and refused if the program is missing, since no rule of the client's stands in for it.
func (r *renderer) withRulesEntry(p *platforms.Platform, entries []hookEntry) []hookEntry {
	i := slices.IndexFunc(entries, func(e hookEntry) bool { return e.Event == spec.PreToolUse })
	if i < 0 {
		i, entries = len(entries), append(entries, newHookEntry(p, spec.PreToolUse, spec.PreToolUse))
	}
	entries[i].matcher, entries[i].missing = "", block
	if !r.Project.Guard.HasRules() && r.Project.Config.Runtime.IfMissing == spec.WarnIfMissing {
		entries[i].missing = warn
	}
	return entries
}
