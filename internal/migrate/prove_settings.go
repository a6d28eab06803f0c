package migrate

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A draft claims none of the team's entries, so generating it can only add to a
// settings file. An entry that it would write otherwise shows as a conflict.

// wantedEntries returns the keys of the entries that the draft gives.
func (t *trial) wantedEntries() map[entryKey]bool {
	wanted := map[entryKey]bool{}
	for _, m := range t.planned.Output.Merges {
		for _, entry := range m.Entries {
			wanted[entryKey{m.Path, entry.Claim().Key}] = true
		}
	}
	return wanted
}

func (t *trial) compareSettings() {
	wanted := t.wantedEntries()
	for _, found := range t.settings.hooks {
		if found.element != nil && !wanted[entryKey{t.resolved(found.path), found.element.Claims[0].Key}] {
			t.leave(&found.candidate, "the source cannot say it as it is written")
		}
	}
	for _, m := range t.planned.Output.Merges {
		theirs := t.reader.Settings(m.Path)
		for _, entry := range m.Entries {
			key := entry.Claim().Key
			conflicts := slices.ContainsFunc(t.plan.Conflicts, func(c generators.Conflict) bool {
				return c.Path == m.Path && !c.Edited && c.Entry != "" && strings.HasPrefix(key+"/", c.Entry+"/")
			})
			// To add a pattern beside "bash": "ask", the team's entry would have to become a map.
			_, reshapes := theirs.Get(entry.Path[:len(entry.Path)-1]...).(string)
			if conflicts || entry.Shorthand && reshapes && t.rulesync == nil && !t.hasShorthand(theirs, entry) {
				t.resolveEntry(m, entry, theirs.Get(entry.Path...))
			}
		}
	}
}

// hasShorthand reports whether the team's short form says just what an entry does.
func (t *trial) hasShorthand(theirs spec.Fields, entry merge.Entry) bool {
	last := len(entry.Path) - 1
	return entry.Path[last] == merge.CatchAll && theirs.Get(entry.Path[:last]...) == entry.Value
}

// resolveEntry responds to an entry that would replace a value of the team's.
func (t *trial) resolveEntry(m *generators.Merge, entry merge.Entry, theirs any) {
	why := "it would change " + strings.Join(entry.Path, ".") + " in " + m.Path
	name := entry.Path[len(entry.Path)-1]
	for _, server := range t.settings.servers {
		p := server.entries[m.Path]
		switch {
		case !strings.Contains(entry.Source, "/mcp.") || server.Name != name && (p == nil || server.Names[p.Name] != name):
		case p == nil:
			t.withhold(&server.candidate, m.Platforms, why)
		case slices.Contains(server.Places, m.Path) || server.adjusted[m.Path] != nil && server.adjusted[m.Path] != t:
			t.leave(&server.candidate, why)
		default:
			server.adjusted[m.Path], t.failed = t, true
			overrideServer(server.Server, p, document.Value(entry.Value), document.Value(theirs))
		}
	}
	for _, p := range t.planned.Platforms {
		for _, rule := range t.settings.rules {
			if slices.Contains(m.Platforms, p.Name) && writesEntry(p, rule.Permission, entry) {
				t.leave(&rule.candidate, why)
			}
		}
	}
}

// overrideServer gives a server the overrides that turn our entry for a platform into the team's.
func overrideServer(server *spec.Server, p *platforms.Platform, ours, theirs any) {
	have, _ := ours.(spec.Fields)
	want, _ := theirs.(spec.Fields)
	if server.Overrides == nil {
		server.Overrides = map[string]map[string]any{}
	}
	if server.Overrides[p.Name] == nil {
		server.Overrides[p.Name] = map[string]any{}
	}
	for _, field := range slices.Concat(have, want) {
		if value := document.Plain(want.Get(field.Key)); text.JSON(value) != text.JSON(document.Plain(have.Get(field.Key))) {
			server.Overrides[p.Name][field.Key] = value
		}
	}
}

// writesEntry reports whether a rule is what gives a client an entry.
func writesEntry(p *platforms.Platform, rule spec.Permission, entry merge.Entry) bool {
	if off, isSwitch := p.Permissions.Switches[rule.String()]; isSwitch && slices.Equal(off.Path, entry.Path) {
		return true
	}
	keys := entry.Path[min(len(entry.Path), len(p.Permissions.At)):]
	return slices.ContainsFunc(permission.Spell(&p.Permissions, rule).Texts, func(spelled string) bool {
		return spelled == strings.Join(keys, ":") || entry.Value == any(spelled)
	})
}

// avoidSettings keeps what is new out of a settings file that cannot be merged into.
func (t *trial) avoidSettings(m *generators.Merge, why string) {
	for _, entry := range m.Entries {
		switch {
		case strings.Contains(entry.Source, "/mcp."):
			for _, server := range t.settings.servers {
				t.withhold(&server.candidate, m.Platforms, why)
			}
		case strings.Contains(entry.Source, "/hooks."):
			for _, hook := range t.settings.hooks {
				t.withhold(&hook.candidate, m.Platforms, why)
			}
		default: // the rules, and the hook that enforces them, go to every platform
			for _, rule := range t.settings.rules {
				t.leave(&rule.candidate, why)
			}
		}
	}
}

// claimEntries makes ours those of the team's entries that the source now gives.
// It changes no output, so the preview still holds.
func (t *trial) claimEntries() {
	wanted := t.wantedEntries()
	for _, origin := range t.settings.origins {
		file := t.resolved(origin.File)
		for _, claim := range origin.Claims {
			conflicts := func(c generators.Conflict) bool { return c.Path == file && c.Entry == claim.Key }
			if wanted[entryKey{file, claim.Key}] && !slices.ContainsFunc(t.plan.Conflicts, conflicts) {
				t.takeover.Claims[file] = append(t.takeover.Claims[file], claim)
			}
		}
	}
}
