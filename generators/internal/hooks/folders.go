package hooks

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Some clients, started in a sub-folder, take their settings from there and none from the root.
// So each of the project's folders gets those entries of our handlers that have work to do there.
// They find the project upward, and read its paths from its root. The client's own permission rules
// are not copied, since their paths would start in that folder; the hook judges every rule instead.

// inFolders reports whether the project's folders get a platform's entries.
func (r *renderer) inFolders(p *platforms.Platform) bool {
	return p.Folders.OwnSettings && len(r.Project.Folders) > 0
}

// writeInFolders repeats the entries of our own handlers in each folder.
func (r *renderer) writeInFolders(p *platforms.Platform, entries []hookEntry) {
	if !r.inFolders(p) {
		return
	}
	if r.judgesRules(p) {
		entries = r.withRulesEntry(p, slices.Clone(entries))
	}
	withoutScoped := slices.DeleteFunc(slices.Clone(entries), func(e hookEntry) bool {
		return e.missing == quiet || e.Event == spec.SessionStart && !r.hasWorkAtStart(p)
	})
	writeAll, writeRest := r.folderWriter(p, entries), r.folderWriter(p, withoutScoped)
	scoped := reachOf(r.Output.Scoped, p.Name)
	for _, folder := range r.Project.Folders {
		if scoped.needsHook(folder) {
			writeAll(folder)
		} else {
			writeRest(folder)
		}
	}
}

// folderWriter returns a function that puts entries in a folder. It renders once what the folders have in common.
func (r *renderer) folderWriter(p *platforms.Platform, entries []hookEntry) func(folder string) {
	layout := &p.Hooks.Entries
	if len(entries) == 0 {
		return func(string) {}
	}
	if layout.Layout == platforms.Plugin {
		byDepth := map[int]output.File{} // a plugin names the root by a relative path
		return func(folder string) {
			file, depth := path.Join(folder, layout.File), strings.Count(folder, "/")
			plugin, rendered := byDepth[depth]
			if rendered {
				plugin.Path = file
				r.Write(&plugin)
				return
			}
			in := new(*p)
			in.Hooks.Entries.File = file
			r.writePlugin(in, entries)
			byDepth[depth] = *r.Output.Files[len(r.Output.Files)-1]
		}
	}
	settings := headerOf(layout, entries[0].source)
	for _, entry := range inOrder(entries) {
		settings = append(settings, r.setting(p, entry, layout.At))
	}
	return func(folder string) { r.Merge(p, path.Join(folder, layout.File), formatOf(layout), settings...) }
}

// A reach says where a platform's scoped texts apply. Its folders are in lower case, since the hook may ignore case.
type reach struct {
	// holding has the folders that hold the files of some text which a start there does not load.
	holding map[string]bool
	// covered has the folders at and below which a scoped rule may match anything.
	covered map[string]bool
	// onlyByHook counts the texts that no call makes the client load, and atStart those of them that a start in a folder does.
	onlyByHook int
	atStart    map[string]int
}

func reachOf(texts []output.ScopedText, platform string) reach {
	r := reach{holding: map[string]bool{}, covered: map[string]bool{}, atStart: map[string]int{}}
	for _, text := range texts {
		if !slices.Contains(text.Platforms, platform) {
			continue
		}
		folder := strings.ToLower(text.Folder)
		switch {
		case text.Own == platforms.NotLoaded:
			r.onlyByHook++
			r.atStart[folder]++
		case folder != "":
			r.hold(path.Dir(folder))
		default:
			for _, glob := range text.Globs {
				plain := strings.ToLower(match.RootedGlob(glob))
				if i := strings.IndexAny(plain, `*?[{\`); i >= 0 {
					plain = path.Dir(plain[:i])
					r.covered[plain] = true
				}
				r.hold(plain)
			}
		}
	}
	return r
}

// hold notes a folder and those above it.
func (r reach) hold(folder string) {
	for ; !r.holding[folder]; folder = path.Dir(folder) {
		r.holding[folder] = true
	}
}

// needsHook reports whether the hook has a text to send after a start in a folder: one for
// files in that folder, or one that the client would never load.
func (r reach) needsHook(folder string) bool {
	folder = strings.ToLower(folder)
	needed, unloaded := r.holding[folder] || r.covered["."], r.onlyByHook
	for ; folder != "."; folder = path.Dir(folder) {
		needed, unloaded = needed || r.covered[folder], unloaded-r.atStart[folder]
	}
	return needed || unloaded > 0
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
// A client that also loads the personal copy of the root's entry runs both, unless their lines are the same. They are
// wherever there are guardrails, whose log would show a call twice.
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
