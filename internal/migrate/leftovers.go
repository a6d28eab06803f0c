package migrate

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// listLeftovers names whatever in the clients' folders and settings was not read.
func (m *migrator) listLeftovers() {
	var roots []string
	for _, p := range m.clients {
		roots = slices.Concat(roots, p.Detect, p.Skill.Folders, p.Import.Unread)
	}
	for file := range m.settingsKeys() {
		m.seen[file] = true
	}
	byFolder := map[string][]string{}
	for _, root := range sortedSet(roots) {
		files := []string{root}
		if info, err := m.tree.Stat(root); err != nil {
			continue
		} else if info.IsDir() {
			files = m.walk(root, nil)
		}
		for _, file := range files {
			if !m.seen[file] && m.inScope(file) && m.locked[m.resolved(file)] == nil && !m.takeRulesyncFile(file) {
				// Each folder directly in a client's own makes one line.
				parts := strings.SplitN(file, "/", 3)
				folder := path.Join(parts[:min(len(parts), 2)]...)
				m.seen[file], byFolder[folder] = true, append(byFolder[folder], file)
			}
		}
	}
	for folder, files := range byFolder {
		m.listUnread(folder, files)
	}
	m.listOtherKeys()
	if m.options.Paths == nil {
		m.listNestedInstructions()
	}
}

func (m *migrator) listUnread(folder string, files []string) {
	const listedAtMost = 3
	var unknown []string
	for _, file := range files {
		switch _, err := m.tree.Stat(file); {
		case err != nil:
			m.skipFor(file, err)
		case strings.Contains(path.Base(file), ".local."):
			m.skip(file, "it is personal")
		case slices.ContainsFunc(m.settings.hooks, func(h spec.Hook) bool { return strings.Contains(h.Command, file) }):
			m.skip(file, "a hook runs it from there")
		default:
			unknown = append(unknown, file)
		}
	}
	if len(unknown) > listedAtMost {
		names := make([]string, len(unknown))
		for i, file := range unknown {
			names[i] = strings.TrimPrefix(file, folder+"/")
		}
		examples := text.Shorten(strings.Join(names, ", "), 100)
		m.skip(folder+"/", text.Count(len(unknown), "file")+" that the source has no place for: "+examples)
		return
	}
	for _, file := range unknown {
		m.skip(file, "the source has no place for it")
	}
}

// settingsKeys lists, for each settings file, the keys that import reads or
// that mean nothing by themselves.
func (m *migrator) settingsKeys() map[string][]string {
	keys := map[string][]string{}
	for _, p := range m.clients {
		hooks := platforms.SettingsFile{Files: []string{p.Hooks.Entries.File}, At: p.Hooks.Entries.At}
		for _, place := range []platforms.SettingsFile{p.MCP.SettingsFile, p.Permissions.SettingsFile, hooks} {
			for _, file := range place.Files {
				if len(place.At) > 0 && m.exists(file) && m.inScope(file) && !m.isRulesyncProgram(file) {
					keys[file] = slices.AppendSeq(append(keys[file], place.At[0], "$schema"), maps.Keys(p.Hooks.Entries.Header))
					for _, embedded := range p.Import.Embedded {
						keys[file] = append(keys[file], embedded.At)
					}
				}
			}
		}
	}
	return keys
}

// listOtherKeys names the settings beside servers, permissions and hooks.
func (m *migrator) listOtherKeys() {
	for file, known := range m.settingsKeys() {
		for _, record := range m.locked[m.resolved(file)] {
			known = append(known, outerKey(record.Key))
		}
		for _, claim := range m.steps.Takeover.Claims[m.resolved(file)] {
			known = append(known, outerKey(claim.Key))
		}
		var others []string
		for _, member := range m.settingsIn(file) {
			if !slices.Contains(known, member.Key) {
				others = append(others, member.Key)
			}
		}
		if others != nil {
			m.skip(file, "the client's own settings: "+strings.Join(others, ", "))
		}
	}
}

func outerKey(claimed string) string {
	key, _, _ := strings.Cut(strings.TrimPrefix(claimed, "/"), "/")
	return key
}

// listNestedInstructions names the instruction files of sub-folders, and personal ones.
func (m *migrator) listNestedInstructions() {
	var names []string
	for _, p := range m.clients {
		names = append(names, strings.TrimSuffix(p.Instructions.File, ".md"))
	}
	// A folder that cannot be listed has nothing to name.
	_ = fs.WalkDir(m.tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		name := entry.Name()
		stem, variant, _ := strings.Cut(strings.TrimSuffix(name, ".md"), ".")
		notTheTeams := name[0] == '.' || name == "node_modules" || name == "vendor"
		switch {
		case entry.IsDir() && file != "." && (notTheTeams || strings.Count(file, "/") > trellisdir.MaxFolderDepth):
			return fs.SkipDir
		case m.seen[file] || !strings.HasSuffix(name, ".md") || !slices.Contains(names, stem):
		case variant == "local" || variant == "override":
			m.skip(file, "it is personal")
		case variant == "" && file != name:
			m.skip(file, "it applies to its own folder, where clients still read it")
		}
		return nil
	})
}
