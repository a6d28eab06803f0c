package migrate

import (
	"maps"
	"slices"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// mergedInto returns the entries that the source gives a settings file.
func (m *migrator) mergedInto(file string) (entries []merge.Entry) {
	if m.project == nil {
		return nil
	}
	for _, to := range m.project.Output.Merges {
		if m.resolved(to.Path) == m.resolved(file) {
			entries = append(entries, to.Entries...)
		}
	}
	return entries
}

// lastWritten returns a settings file with nothing but our entries, or nil if it has none.
func (m *migrator) lastWritten(file string) *merge.Result {
	entries := m.mergedInto(file)
	if entries == nil {
		return nil
	}
	result, _ := merge.Apply(file, settingsFormat(file), nil, entries, nil, false) // opening the project has planned this
	return &result
}

// missingFrom returns the entries that we wrote into a file and that someone has
// since edited or removed. That changes what every client gets, so it counts
// only where the user names this very file.
func (m *migrator) missingFrom(file string) map[merge.Claim]bool {
	if !slices.Contains(m.options.Paths, file) {
		return nil
	}
	missing := map[merge.Claim]bool{}
	for _, entry := range m.mergedInto(file) {
		claim, present := claimOf(entry), []any{m.settingsIn(file).Get(entry.Path...)}
		if entry.Element {
			present, _ = present[0].([]any)
		}
		isThere := slices.ContainsFunc(present, func(value any) bool {
			if text, isText := value.(string); isText { // as rules are, of which there may be thousands
				return entry.Value == any(text)
			}
			return claimOf(merge.Entry{Path: entry.Path, Value: value, Element: entry.Element}) == claim
		})
		if !isThere && m.wroteEntry(file, claim) {
			missing[claim] = true
		}
	}
	return missing
}

func (m *migrator) wroteEntry(file string, claim merge.Claim) bool {
	isRecord := func(record lock.Record) bool { return record.Key == claim.Key && record.Hash == claim.Hash }
	return slices.ContainsFunc(m.locked[m.resolved(file)], isRecord)
}

func (m *migrator) noteEdit(format string, args ...any) {
	m.Imported["edit"]++
	m.noteDifference(format, args...)
}

// importRemovedRules drops the rules of which nothing is left in a client's settings.
func (m *migrator) importRemovedRules(p *platforms.Platform) {
	for _, file := range p.Permissions.Files {
		missing := m.missingFrom(file)
		if len(missing) == 0 {
			continue
		}
		written, _ := settings.Read(fstest.MapFS{file: {Data: m.lastWritten(file).Content}}, p) // we wrote it
		for _, gone := range written.Rules {
			if gone.Claims == nil || slices.ContainsFunc(gone.Claims, func(claim merge.Claim) bool { return !missing[claim] }) {
				continue
			}
			spelling := permission.Spell(&p.Permissions, gone.Permission).Texts
			for _, rule := range m.source().Settings.Permissions {
				sameSpelling := spelling != nil && slices.Equal(permission.Spell(&p.Permissions, rule).Texts, spelling)
				same := keyOf(rule) == keyOf(gone.Permission) || rule.Effect == gone.Effect && sameSpelling
				if same && !slices.Contains(m.settings.dropped, rule) {
					m.settings.dropped = append(m.settings.dropped, rule)
					delete(m.settings.knownRules, keyOf(rule))
					m.noteEdit("%s %s is gone from %s, and so from every client", rule.Effect, rule.Tool, file)
				}
			}
		}
	}
}

// commandsOf returns the team's hooks in an element. It reports false for one
// that runs our own handlers, or that the source cannot express.
func commandsOf(p *platforms.Platform, element hookElement) (hooks []spec.Hook, ok bool) {
	if !slices.Contains(slices.Collect(maps.Values(p.Hooks.Events)), element.event) {
		return nil, false
	}
	for _, handler := range element.handlers() {
		read, _, err := readHandler(p, element.event, handler)
		holdsSecret := func(h spec.Hook) bool { return commandHoldsSecret(h.Command) }
		if err != nil || read == nil || slices.ContainsFunc(read, holdsSecret) {
			return nil, false
		}
		hooks = append(hooks, read...)
	}
	return hooks, true
}

// importHookEdits compares the entries of ours that are gone from a file with
// those that are new in it, and changes hooks.yaml likewise.
func (m *migrator) importHookEdits(p *platforms.Platform, place platforms.HookPlace, elements []hookElement) {
	missing := m.missingFrom(place.File)
	if len(missing) == 0 {
		return
	}
	var after []spec.Hook
	unreadable := map[string]bool{}
	for _, element := range elements {
		if !m.isNewEntry(element.Origin) {
			continue
		}
		if hooks, ok := commandsOf(p, element); ok {
			after = append(after, hooks...)
			m.claim(p, element.Origin)
		} else {
			unreadable[element.event] = true // it may be the edited form of any hook there
		}
	}
	var before []spec.Hook
	written, _ := merge.Decode(place.File, merge.JSONC, m.lastWritten(place.File).Content) // we wrote it
	for _, element := range elementsIn(place, written) {
		if missing[element.Claims[0]] && !unreadable[element.event] {
			hooks, _ := commandsOf(p, element)
			before = append(before, hooks...)
		}
	}
	// Pair each old hook with its edited form: by command, then by matcher, then any that is left.
	for _, isEdit := range []func(old, edited spec.Hook) bool{
		func(old, edited spec.Hook) bool { return old.Command == edited.Command },
		func(old, edited spec.Hook) bool { return old.Matcher == edited.Matcher },
		func(_, _ spec.Hook) bool { return true },
	} {
		before = slices.DeleteFunc(before, func(old spec.Hook) bool {
			replacesOld := func(h spec.Hook) bool { return h.Event == old.Event && h.Native == old.Native && isEdit(old, h) }
			i := slices.IndexFunc(after, replacesOld)
			if i >= 0 {
				m.editHook(p, place.File, old, new(after[i]))
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, old := range before {
		m.editHook(p, place.File, old, nil)
	}
	for _, added := range after {
		m.addHook(added, p.Name)
	}
}

// editHook applies the difference between two readings of a client's entry to
// the hooks that it came from. Edited is nil if the entry is gone.
func (m *migrator) editHook(p *platforms.Platform, file string, old spec.Hook, edited *spec.Hook) {
	for i, h := range m.source().Hooks {
		if h.Event != old.Event || h.Command != old.Command || h.Native != old.Native || !h.Targets(p.Name) {
			continue
		}
		if edited == nil {
			m.settings.editedHooks[i] = nil
			m.noteEdit("the %s hook `%s` is gone from %s, and so from every client", h.Event, h.Command, file)
			continue
		}
		if edited.Matcher != old.Matcher {
			h.Matcher = edited.Matcher
		}
		if edited.Seconds != old.Seconds {
			h.Seconds = edited.Seconds
		}
		h.Command, m.settings.editedHooks[i] = edited.Command, &h
		m.Imported["edit"]++
	}
}
